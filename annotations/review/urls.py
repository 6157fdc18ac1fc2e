from django.urls import path

from annotations.review import api as endpoints
from annotations.review import linking, pair_page
from annotations.review import pages as views

pages = [
    path("review/", views.disputed, name="review"),
    path("review/unanimous/", views.unanimous, name="unanimous"),
    path("review/rulings/", views.rulings, name="rulings"),
    path("review/gold/", views.gold, name="gold"),
    path("review/retired/", views.retired, name="retired"),
    path("review/comments/", views.comments, name="comments"),
    path("review/annotators/", views.exclusions, name="exclusions"),
    path("review/annotators/<int:pk>/", views.exclude_annotator, name="exclude-annotator"),
    path("review/annotators/link/", linking.link_annotator, name="link-annotator"),
    path("review/annotators/<int:pk>/unlink/", linking.unlink_annotator, name="unlink-annotator"),
    path("review/find/", pair_page.find_pair, name="find-pair"),
    path("review/candidates/<int:left>/", pair_page.pair, name="review-pair"),
    path("review/candidates/<int:left>/<int:right>/", pair_page.pair, name="review-pair"),
]
api = [
    path("disputes/", endpoints.DisputeList.as_view(), name="api-disputes"),
    path("rulings/", endpoints.RulingList.as_view(), name="api-rulings"),
    path("rulings/<int:pk>/", endpoints.RulingDetail.as_view(), name="api-ruling"),
    path("gold/", endpoints.GoldList.as_view(), name="api-gold"),
    path("gold/<int:pk>/", endpoints.GoldDetail.as_view(), name="api-one-gold"),
    path("annotators/", endpoints.AnnotatorList.as_view(), name="api-annotator-standings"),
    path("annotators/<int:pk>/", endpoints.AnnotatorDetail.as_view(), name="api-annotator-standing"),
    path("annotators/<int:pk>/link/", linking.AnnotatorLink.as_view(), name="api-annotator-link"),
]
