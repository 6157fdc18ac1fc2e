from django.urls import path

from evaluation.agreement import api as endpoints
from evaluation.agreement import pages as views

pages = [
    path("agreement/", views.agreement, name="agreement"),
    path("agreement/annotators/", views.annotators, name="annotators"),
    path("agreement/audit/", views.audit, name="audit"),
]
api = [
    path("agreement/", endpoints.AgreementView.as_view(), name="api-agreement"),
    path("agreement/annotators/", endpoints.AnnotatorsView.as_view(), name="api-annotator-report"),
    path("agreement/audits/", endpoints.AuditsView.as_view(), name="api-audits"),
]
