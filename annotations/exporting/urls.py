from django.urls import path

from annotations.exporting import api as endpoints
from annotations.exporting import pages as views

pages = [
    path("data/", views.data, name="data"),
    path("data/queries/<int:pk>/", views.query, name="query"),
]
api = [
    path("queries/", endpoints.QueryList.as_view(), name="api-queries"),
    path("queries/<int:pk>/", endpoints.QueryDetail.as_view(), name="api-query"),
    path("queries/<int:pk>/candidates/", endpoints.CandidateList.as_view(), name="api-candidates"),
    path("candidates/<int:pk>/", endpoints.CandidateDetail.as_view(), name="api-candidate"),
    path("rankings/", endpoints.RankingList.as_view(), name="api-rankings"),
]
