from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from annotations.models import Annotator, Candidate, Ranking
from annotations.models.visibility import UNCHECKED
from projects.models import Project


class Duel(models.Model):
    """Whether `ranking` is better than `against`. Drawing its pairs freezes the two."""

    class Outcome(models.TextChoices):
        OPEN = "open"
        BETTER = "better"
        WORSE = "worse"
        SAME = "same"
        EXHAUSTED = "exhausted"

    class Stop(models.TextChoices):
        """Why a duel is exhausted although it has pairs left."""

        ASKED = "asked"
        REPLACED = "replaced"
        RANKING_WITHDRAWN = "ranking_withdrawn"
        ANSWERS_WITHDRAWN = "answers_withdrawn"

    # The bulky columns, which lists do without.
    PACKED = ("candidate_ids", "query_ids", "twin_groups", "results", "unjudgeable")

    project = models.ForeignKey(Project, models.CASCADE, related_name="duels")
    ranking = models.ForeignKey(Ranking, models.SET_NULL, null=True, related_name="+")
    against = models.ForeignKey(Ranking, models.SET_NULL, null=True, related_name="+")
    ranking_name = models.CharField(max_length=200)
    against_name = models.CharField(max_length=200)
    # A ranking keeps its row when it is given new scores, and those call for a new duel.
    scores_version = models.CharField(max_length=200)
    depth = models.PositiveSmallIntegerField()
    margin = models.FloatField()
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    drawn = models.BooleanField(default=False)
    # Little-endian int64 for each pair: `ranking`'s candidate and `against`'s, the query, and a number that
    # the query shares with its twins.
    candidate_ids = models.BinaryField(default=b"")
    query_ids = models.BinaryField(default=b"")
    twin_groups = models.BinaryField(default=b"")
    # Of the queries compared: those on which the two disagree, and on which each has the shorter list.
    compared_queries = models.IntegerField(default=0)
    disputed_queries = models.IntegerField(default=0)
    ranking_shorter = models.IntegerField(default=0)
    against_shorter = models.IntegerField(default=0)

    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.OPEN)
    stopped = models.CharField(max_length=20, choices=Stop, blank=True)
    ended_at = models.DateTimeField(null=True)
    # For each pair reached: its result as little-endian float64, and a byte for whether it cannot be judged.
    results = models.BinaryField(default=b"")
    unjudgeable = models.BinaryField(default=b"")
    judgments = models.IntegerField(default=0)
    reused = models.IntegerField(default=0)
    queries = models.IntegerField(default=0)
    lead = models.FloatField(default=0)
    low = models.FloatField(default=-1)
    high = models.FloatField(default=1)

    # The answers and the revision that these figures follow, and when the worker may next look.
    labels_stamp = models.CharField(max_length=200, blank=True)
    revision = models.BigIntegerField(default=0)
    rests_until = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["ranking", "against", "scores_version", "depth", "margin"], name="one_duel_a_question"
            )
        ]

    @property
    def is_open(self) -> bool:
        return self.outcome == self.Outcome.OPEN


class AuditItem(models.Model):
    """A pair, or with no `right` a candidate, in the random sample that measures a model judge.

    People's answers to it measure the judge whatever they were asked for. Otherwise a pair that had been
    asked for its difficulty would drop out of the sample, and flatter the judge.
    """

    judge = models.ForeignKey(Annotator, models.CASCADE, related_name="audit_items")
    left = models.ForeignKey(Candidate, related_name="+", **UNCHECKED)
    right = models.ForeignKey(Candidate, null=True, related_name="+", **UNCHECKED)
