from django.urls import path

from rankproj.deleting import views

pages = [
    path("review/annotators/<int:pk>/erase/", views.erase_annotator, name="erase-annotator"),
    path("team/members/<int:pk>/erase/", views.erase_member, name="erase-member"),
]
api = [path("erasures/", views.Erasures.as_view(), name="api-erasures")]
