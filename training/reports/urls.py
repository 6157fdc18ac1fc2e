from django.urls import path

from training.reports import api as endpoints
from training.reports import pages as views

pages = [
    path("evaluation/queries/<int:pk>/", views.query, name="side-by-side"),
    path("evaluation/learning-curve/", views.curve, name="learning-curve"),
]
api = [
    path("evaluation/queries/<int:pk>/", endpoints.SideBySideView.as_view(), name="api-side-by-side"),
    path("evaluation/versions/", endpoints.VersionsView.as_view(), name="api-version-history"),
    path("evaluation/learning-curve/", endpoints.LearningCurveView.as_view(), name="api-learning-curve"),
]
