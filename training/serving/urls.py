from django.urls import path

from training.serving.api import ModelDownload, Rank
from training.serving.downloads import download_page

pages = [path("models/<int:number>/download/<str:format_name>/", download_page, name="model-download")]
api = [
    path("rank/", Rank.as_view(), name="api-rank"),
    path(
        "models/<int:number>/download/<str:format_name>/", ModelDownload.as_view(), name="api-model-download"
    ),
]
