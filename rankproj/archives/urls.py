from django.urls import path

from rankproj.archives import api as endpoints
from rankproj.archives import pages as views

pages = [path("archive/", views.archive, name="archive")]
api = [path("archive/", endpoints.ProjectArchive.as_view(), name="api-archive")]
site_pages = [
    path("archives/", views.unarchive, name="unarchive"),
    path("archives/<int:pk>/", views.arrival, name="arrival"),
]
site_api = [
    path("archives/", endpoints.ArrivalList.as_view(), name="api-arrivals"),
    path("archives/<int:pk>/", endpoints.ArrivalDetail.as_view(), name="api-arrival"),
    path("archives/<int:pk>/cancel/", endpoints.ArrivalCancel.as_view(), name="api-arrival-cancel"),
]
