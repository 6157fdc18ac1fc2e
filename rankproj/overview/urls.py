from django.urls import path

from rankproj.overview import views

pages = [path("overview/", views.overview, name="overview")]
api = [path("overview/", views.OverviewView.as_view(), name="api-overview")]
