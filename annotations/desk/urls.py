from django.urls import path

from annotations.desk import api as judging
from annotations.desk import page

pages = [path("judge/", page.desk, name="desk")]
api = [
    path("assignments/", judging.Assignments.as_view(), name="api-assignments"),
    path("judgments/", judging.Judgments.as_view(), name="api-judgments"),
    path("judgments/mine/", judging.OwnAnswers.as_view(), name="api-own-answers"),
    path("pairs/", judging.Pairs.as_view(), name="api-pairs"),
    path("queue/", judging.QueueSummary.as_view(), name="api-queue"),
]
