from django.urls import path

from connectors.judges import api as endpoints
from connectors.judges import pages as views

pages = [
    path("judges/", views.judges, name="model-judges"),
    path("judges/<int:pk>/", views.judge, name="model-judge"),
]
api = [
    path("judges/", endpoints.JudgeList.as_view(), name="api-model-judges"),
    path("judges/<int:pk>/estimate/", endpoints.EstimateView.as_view(), name="api-model-judge-estimate"),
    path("judges/<int:pk>/runs/", endpoints.RunList.as_view(), name="api-model-judge-runs"),
    path("judges/<int:pk>/replies/", endpoints.ReplyList.as_view(), name="api-model-judge-replies"),
]
