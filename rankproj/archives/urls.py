from django.urls import path

from rankproj.archives import api as endpoints
from rankproj.archives import pages as views

pages = [path("archive/", views.archive, name="archive")]
api = [path("archive/", endpoints.ProjectArchive.as_view(), name="api-archive")]
site_pages = [
    path("archives/", views.unarchive, name="unarchive"),
    path("archives/<int:pk>/", views.unarchiving, name="unarchiving"),
]
site_api = [
    path("archives/", endpoints.UnarchivingList.as_view(), name="api-unarchive"),
    path("archives/<int:pk>/", endpoints.UnarchivingDetail.as_view(), name="api-unarchiving"),
    path("archives/<int:pk>/cancel/", endpoints.UnarchivingCancel.as_view(), name="api-unarchiving-cancel"),
]
