from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotations.models.content import Candidate, Document, Query
from annotations.models.imports import Import
from annotations.models.visibility import UNCHECKED, UNCHECKED_INDEXED, ImportedRows
from projects.models import Project


class Annotator(models.Model):
    """Whoever gave a judgment. They need no log-in, and outlive the one that they had."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="annotators", db_index=False)
    source = models.ForeignKey(Import, models.DO_NOTHING, null=True, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=300)
    # What files call them. A member has one only if an admin linked the two.
    imported_name = models.CharField(max_length=300, blank=True)
    is_model = models.BooleanField(default=False)
    excluded = models.BooleanField(default=False)

    objects = ImportedRows["Annotator"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_annotator_a_name"),
            models.UniqueConstraint(fields=["project", "user"], name="one_annotator_a_user"),
            models.UniqueConstraint(
                fields=["project", "imported_name"], condition=~Q(imported_name=""), name="one_imported_name"
            ),
        ]


class Judgment(models.Model):
    """Append-only. Of one annotator's rows about a pair, or about a candidate's grade, the latest counts."""

    class Kind(models.IntegerChoices):
        PREFERENCE = 0, "preference"
        GRADE = 1, "grade"
        CANNOT_JUDGE = 2, "cannot_judge"
        UNDO = 3, "undo"

    class Reason(models.IntegerChoices):
        IMPORTED = 0, "imported"
        PLANNED = 1, "planned"
        GUIDED = 2, "guided"
        HELD_OUT = 3, "held_out"
        REQUESTED = 4, "requested"
        # Asked because of what others answered.
        DISPUTED = 5, "disputed"
        GOLD = 6, "gold"
        CHANGED = 7, "changed"
        DUEL = 8, "duel"
        # Drawn at random from what a model judge has answered.
        AUDIT = 9, "audit"
        # Asked because weak evidence contradicts itself or the ranker.
        DOUBTED = 10, "doubted"
        # Not why it was asked, but that what it showed had changed by the time it was answered.
        OUTDATED = 20, "outdated"

    COMMENTED = Q(comment__gt="")

    project = models.ForeignKey(Project, related_name="judgments", **UNCHECKED)
    source = models.ForeignKey(Import, null=True, related_name="+", **UNCHECKED)
    query = models.ForeignKey(Query, related_name="+", **UNCHECKED_INDEXED)
    # Null for an imported vote that names nobody; each of those counts.
    annotator = models.ForeignKey(Annotator, null=True, related_name="judgments", **UNCHECKED)
    kind = models.PositiveSmallIntegerField(choices=Kind)
    # As they were shown. A row about one candidate's grade has no `right`.
    left = models.ForeignKey(Candidate, related_name="+", **UNCHECKED)
    right = models.ForeignKey(Candidate, null=True, related_name="+", **UNCHECKED)
    # The probability that left beats right, or the grade.
    value = models.FloatField(null=True)
    # How many answers a preference was chosen from, 3 or 5; 0 for a free probability.
    steps = models.PositiveSmallIntegerField(default=0)
    neither = models.BooleanField(default=False)
    comment = models.TextField(blank=True)

    reason = models.PositiveSmallIntegerField(choices=Reason, default=Reason.IMPORTED)
    left_document = models.ForeignKey(Document, null=True, related_name="+", **UNCHECKED)
    right_document = models.ForeignKey(Document, null=True, related_name="+", **UNCHECKED)
    instructions_version = models.PositiveIntegerField(null=True)
    key = models.UUIDField(null=True)
    active_ms = models.PositiveIntegerField(null=True)
    given_at = models.DateTimeField(default=timezone.now)
    # The time in its file, where that lay in the future. `given_at` is then when it arrived.
    stated_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = ImportedRows["Judgment"].as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"]),
            models.Index(fields=["project", "id"], condition=Q(comment__gt=""), name="commented_judgments"),
            models.Index(
                fields=["annotator", "id"], condition=Q(annotator__isnull=False), name="judgment_by_annotator"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["annotator", "key", "left"], condition=Q(key__isnull=False), name="one_judgment_a_key"
            )
        ]


class Verdict(models.Model):
    """An admin's word on a pair (`left` has the lower id) or, with no `right`, on a candidate's grade."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    query = models.ForeignKey(Query, models.DO_NOTHING, related_name="+")
    left = models.ForeignKey(Candidate, models.DO_NOTHING, related_name="+")
    right = models.ForeignKey(Candidate, models.DO_NOTHING, null=True, related_name="+")
    value = models.FloatField()
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(fields=["left", "right"], name="one_%(class)s_a_pair"),
            models.UniqueConstraint(fields=["left"], condition=Q(right=None), name="one_%(class)s_a_grade"),
        ]


class Ruling(Verdict):
    """Overrides the votes, which are kept."""


class Gold(Verdict):
    """A known answer, asked unannounced to score annotators."""
