from django.urls import path

from evaluation.held_out import api as endpoints
from evaluation.held_out import pages as views

pages = [
    path("evaluation/", views.report, name="evaluation"),
    path("evaluation/comparison/", views.comparison, name="comparison"),
    path("evaluation/pool/", views.pool, name="pool"),
    path("evaluation/queries/", views.queries, name="held-out-queries"),
    path("evaluation/systems/", views.systems, name="systems"),
    path("evaluation/trec/", views.trec, name="trec"),
]
api = [
    path("evaluation/", endpoints.HeldOutView.as_view(), name="api-evaluation"),
    path("evaluation/comparison/", endpoints.ComparisonView.as_view(), name="api-comparison"),
    path("evaluation/pool/", endpoints.PoolView.as_view(), name="api-pool"),
    path("evaluation/queries/", endpoints.QueriesView.as_view(), name="api-held-out-queries"),
    path("evaluation/systems/", endpoints.SystemsView.as_view(), name="api-systems"),
    path("evaluation/trec/", endpoints.TrecView.as_view(), name="api-trec"),
]
