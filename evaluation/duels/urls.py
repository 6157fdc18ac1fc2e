from django.urls import path

from evaluation.duels import api as endpoints
from evaluation.duels import pages as views

pages = [
    path("duels/", views.duels, name="duels"),
    path("duels/<int:pk>/", views.duel, name="duel"),
    path("duels/<int:pk>/stop/", views.stop, name="stop-duel"),
    path("duels/<int:pk>/resume/", views.go_on, name="resume-duel"),
]
api = [
    path("duels/", endpoints.DuelList.as_view(), name="api-duels"),
    path("duels/<int:pk>/", endpoints.DuelDetail.as_view(), name="api-duel"),
    path("duels/<int:pk>/stop/", endpoints.DuelStop.as_view(), name="api-stop-duel"),
    path("duels/<int:pk>/pairs/", endpoints.DuelPairList.as_view(), name="api-duel-pairs"),
    path("duels/<int:pk>/models/", endpoints.DuelModelList.as_view(), name="api-duel-models"),
]
