from django.urls import path

from training import pages as views
from training.api import runs, versions

pages = [
    path("training/", views.training, name="training"),
    path("training/roll-back/", views.roll_back, name="roll-back"),
    path("runs/<int:pk>/", views.run, name="run"),
    path("pair-sets/<int:pk>/", views.pair_set, name="pair-set"),
    path("models/<int:number>/", views.model, name="model"),
    path("models/<int:number>/promote/", views.promote, name="promote"),
]
api = [
    path("runs/", runs.RunList.as_view(), name="api-runs"),
    path("runs/<int:pk>/", runs.RunDetail.as_view(), name="api-run"),
    path("runs/<int:pk>/cancel/", runs.RunCancel.as_view(), name="api-run-cancel"),
    path("pair-sets/<int:pk>/", runs.PairSetDetail.as_view(), name="api-pair-set"),
    path("models/", versions.ModelList.as_view(), name="api-models"),
    path("models/roll-back/", versions.RollBack.as_view(), name="api-roll-back"),
    path("models/<int:number>/", versions.ModelDetail.as_view(), name="api-model"),
    path("models/<int:number>/promote/", versions.ModelPromote.as_view(), name="api-promote"),
    path("promotions/", versions.PromotionList.as_view(), name="api-promotions"),
]
