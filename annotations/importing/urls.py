from django.urls import path

from annotations.importing import api as endpoints
from annotations.importing import pages as views

pages = [
    path("data/upload/", views.upload, name="upload"),
    path("data/imports/", views.imports, name="imports"),
    path("data/imports/<int:pk>/", views.one_import, name="import"),
    path("data/imports/<int:pk>/withdraw/", views.withdraw, name="import-withdraw"),
    path("data/imports/<int:pk>/judge-again/", views.judge_changed_again, name="import-judge-again"),
]
api = [
    path("imports/", endpoints.ImportList.as_view(), name="api-imports"),
    path("imports/<int:pk>/", endpoints.ImportDetail.as_view(), name="api-import"),
    path("imports/<int:pk>/withdraw/", endpoints.ImportWithdraw.as_view(), name="api-import-withdraw"),
    path(
        "imports/<int:pk>/judge-again/", endpoints.ImportJudgeAgain.as_view(), name="api-import-judge-again"
    ),
]
