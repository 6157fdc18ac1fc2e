from django.urls import path

from training.clicks import api as endpoints
from training.clicks import pages as views

pages = [
    path("clicks/", views.clicks, name="clicks"),
    path("clicks/ask/", views.ask, name="clicks-ask"),
    path("clicks/queries/", views.choose, name="clicks-choose"),
]
api = [
    path("clicks/", endpoints.ClicksView.as_view(), name="api-clicks"),
    path("clicks/ask/", endpoints.AskView.as_view(), name="api-clicks-ask"),
    path("clicks/queries/", endpoints.TrafficView.as_view(), name="api-clicks-choose"),
]
