from django.db import models

from annotations.models.content import Query
from annotations.models.imports import Import
from annotations.models.visibility import UNCHECKED, ImportedRows
from projects.models import Project


class Ranking(models.Model):
    """Scores for candidates, highest first, whatever made them."""

    class Kind(models.TextChoices):
        IMPORTED = "imported"
        BASELINE = "baseline"
        MODEL = "model"
        # The order in which a model judge put each query's list.
        JUDGE = "judge"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rankings")
    source = models.ForeignKey(Import, models.DO_NOTHING, null=True, related_name="+")
    name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    kind = models.CharField(max_length=10, choices=Kind)
    log_odds = models.BooleanField(default=False)
    # For a trained model: the share of its scores that it owes to each model judge, by name.
    judge_shares = models.JSONField(default=dict)
    # False while its scores are being written, and after another of its name has replaced it.
    ready = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # For scores that are computed here: the last `CandidateChange` that they allow for, and why they could
    # not follow a later one.
    scored_revision = models.PositiveIntegerField(null=True)
    scoring_error = models.TextField(blank=True)
    # An old model's scores are neither kept nor brought up to date, until someone asks for them again.
    shelved = models.BooleanField(default=False)
    asked_for_at = models.DateTimeField(null=True)

    objects = ImportedRows["Ranking"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(ready=True), name="one_ranking_a_name"
            )
        ]


class CandidateChange(models.Model):
    """Computed scores may differ for what an import brought, for one query or, with neither, for any."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="candidate_changes", db_index=False)
    revision = models.PositiveIntegerField()
    source = models.ForeignKey(Import, null=True, related_name="+", **UNCHECKED)
    query = models.ForeignKey(Query, null=True, related_name="+", **UNCHECKED)

    class Meta:
        indexes = [models.Index(fields=["project", "revision"])]


class ShapingQueries(models.Model):
    """The queries that a ranking made here could have learned from. See `annotations.shaping`."""

    ranking = models.OneToOneField(Ranking, models.CASCADE, primary_key=True, related_name="+")
    # Little-endian uint64.
    fingerprints = models.BinaryField()


class ScoreBlock(models.Model):
    """A ranking's scores for some candidates of one query. A later block overrides an earlier one."""

    ranking = models.ForeignKey(Ranking, models.CASCADE, related_name="blocks", db_index=False)
    query = models.ForeignKey(Query, related_name="+", **UNCHECKED)
    source = models.ForeignKey(Import, null=True, related_name="+", **UNCHECKED)
    # Little-endian int64 and float64. An imported rank is stored negated.
    candidate_ids = models.BinaryField()
    scores = models.BinaryField()

    objects = ImportedRows["ScoreBlock"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["ranking", "query"])]
