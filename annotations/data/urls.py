from django.urls import path

from annotations.data import api as endpoints
from annotations.data import fields_api, fields_page
from annotations.data import pages as views

pages = [
    path("data/", views.data, name="data"),
    path("data/queries/<int:pk>/", views.query, name="query"),
    path("data/fields/", fields_page.fields, name="fields"),
]
api = [
    path("queries/", endpoints.QueryList.as_view(), name="api-queries"),
    path("queries/<int:pk>/", endpoints.QueryDetail.as_view(), name="api-query"),
    path("queries/<int:pk>/candidates/", endpoints.CandidateList.as_view(), name="api-candidates"),
    path("candidates/<int:pk>/", endpoints.CandidateDetail.as_view(), name="api-candidate"),
    path("rankings/", endpoints.RankingList.as_view(), name="api-rankings"),
    path("fields/", fields_api.FieldList.as_view(), name="api-fields"),
    path("fields/<int:pk>/", fields_api.FieldDetail.as_view(), name="api-field"),
]
