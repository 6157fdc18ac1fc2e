from django.urls import path

from rankproj.exports import views

pages = [
    path("exports/", views.exports, name="exports"),
    path("exports/<slug:name>/", views.export, name="export"),
]
api = [
    path("exports/", views.ExportList.as_view(), name="api-exports"),
    path("exports/<slug:name>/", views.ExportDownload.as_view(), name="api-export"),
]
