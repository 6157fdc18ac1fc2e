from django.urls import path

from annotations.desk import api as judging
from annotations.desk import fields_api, fields_page, page, pair_page, review_api, review_pages

pages = [
    path("judge/", page.desk, name="desk"),
    path("data/fields/", fields_page.fields, name="fields"),
    path("review/", review_pages.disputed, name="review"),
    path("review/unanimous/", review_pages.unanimous, name="unanimous"),
    path("review/rulings/", review_pages.rulings, name="rulings"),
    path("review/gold/", review_pages.gold, name="gold"),
    path("review/retired/", review_pages.retired, name="retired"),
    path("review/comments/", review_pages.comments, name="comments"),
    path("review/annotators/", review_pages.exclusions, name="exclusions"),
    path("review/annotators/<int:pk>/", review_pages.exclude_annotator, name="exclude-annotator"),
    path("review/find/", pair_page.find_pair, name="find-pair"),
    path("review/candidates/<int:left>/", pair_page.pair, name="review-pair"),
    path("review/candidates/<int:left>/<int:right>/", pair_page.pair, name="review-pair"),
]
api = [
    path("assignments/", judging.Assignments.as_view(), name="api-assignments"),
    path("judgments/", judging.Judgments.as_view(), name="api-judgments"),
    path("judgments/mine/", judging.OwnAnswers.as_view(), name="api-own-answers"),
    path("pairs/", judging.Pairs.as_view(), name="api-pairs"),
    path("queue/", judging.QueueSummary.as_view(), name="api-queue"),
    path("disputes/", review_api.DisputeList.as_view(), name="api-disputes"),
    path("rulings/", review_api.RulingList.as_view(), name="api-rulings"),
    path("rulings/<int:pk>/", review_api.RulingDetail.as_view(), name="api-ruling"),
    path("gold/", review_api.GoldList.as_view(), name="api-gold"),
    path("gold/<int:pk>/", review_api.GoldDetail.as_view(), name="api-one-gold"),
    path("annotators/", review_api.AnnotatorList.as_view(), name="api-annotator-standings"),
    path("annotators/<int:pk>/", review_api.AnnotatorDetail.as_view(), name="api-annotator-standing"),
    path("fields/", fields_api.FieldList.as_view(), name="api-fields"),
    path("fields/<int:pk>/", fields_api.FieldDetail.as_view(), name="api-field"),
]
