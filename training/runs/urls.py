from django.urls import path

from training.runs import pages as views
from training.runs import runs_api, versions_api

pages = [
    path("training/", views.training, name="training"),
    path("training/roll-back/", views.roll_back, name="roll-back"),
    path("runs/<int:pk>/", views.run, name="run"),
    path("pair-sets/<int:pk>/", views.pair_set, name="pair-set"),
    path("models/<int:number>/", views.model, name="model"),
    path("models/<int:number>/promote/", views.promote, name="promote"),
    path("models/<int:number>/decline/", views.decline, name="decline"),
]
api = [
    path("runs/", runs_api.RunList.as_view(), name="api-runs"),
    path("runs/<int:pk>/", runs_api.RunDetail.as_view(), name="api-run"),
    path("runs/<int:pk>/cancel/", runs_api.RunCancel.as_view(), name="api-run-cancel"),
    path("pair-sets/<int:pk>/", runs_api.PairSetDetail.as_view(), name="api-pair-set"),
    path("models/", versions_api.ModelList.as_view(), name="api-models"),
    path("models/roll-back/", versions_api.RollBack.as_view(), name="api-roll-back"),
    path("models/<int:number>/", versions_api.ModelDetail.as_view(), name="api-model"),
    path("models/<int:number>/promote/", versions_api.ModelPromote.as_view(), name="api-promote"),
    path("models/<int:number>/decline/", versions_api.ModelDecline.as_view(), name="api-decline"),
    path("promotions/", versions_api.PromotionList.as_view(), name="api-promotions"),
]
