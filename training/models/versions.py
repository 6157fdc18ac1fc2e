"""Trained models, and which of them serves."""

from django.contrib.auth.models import User
from django.db import models

from annotations.models import Ranking
from projects.models import Project
from rankmath.fitting.history import PEOPLE, Evidence
from training.models.runs import PairSet, Run


class ModelVersion(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="model_versions", db_index=False)
    number = models.PositiveIntegerField()
    run = models.OneToOneField(Run, models.CASCADE, related_name="model")
    pair_set = models.ForeignKey(PairSet, models.CASCADE, related_name="+")
    ranking = models.OneToOneField(Ranking, models.SET_NULL, null=True, related_name="model_version")
    created_at = models.DateTimeField(auto_now_add=True)
    # The JSON of a `rankmath.Ranker`.
    file = models.FileField(upload_to="models", max_length=200)
    # What was fitted, which for `auto` is what it chose: one kind, or a blend's kinds joined by " + ".
    kind = models.CharField(max_length=100)
    for_export = models.BooleanField(default=False)
    within_query = models.BooleanField(default=False)
    converged = models.BooleanField(default=True)
    code_version = models.CharField(max_length=200)
    # What cross-validation tried, each member's curves, and the features' importances.
    details = models.JSONField(default=dict)
    # The features, chosen on training queries, that the baselines rank by.
    baselines = models.JSONField(default=list)
    # Someone said no to promoting it. Promoting it after all takes that back.
    declined = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_model_a_number")]

    @property
    def name(self) -> str:
        return f"Model {self.number}"

    @property
    def evidence(self) -> list[Evidence]:
        """What it learned from, and how much each counts. Early models kept no such record."""
        return self.details.get("evidence") or [
            Evidence(
                name="All judgments",
                kind=PEOPLE,
                source=None,
                share=1.0,
                agreement=None,
                feature=None,
                members=self.details["members"],
            )
        ]


class Promotion(models.Model):
    """An entry in an append-only log. The newest names the model that serves."""

    class Action(models.TextChoices):
        PROMOTE = "promote", "Promoted"
        ROLL_BACK = "roll_back", "Rolled back to"

    project = models.ForeignKey(Project, models.CASCADE, related_name="promotions")
    model = models.ForeignKey(ModelVersion, models.CASCADE, related_name="promotions")
    action = models.CharField(max_length=10, choices=Action)
    # Null where Tiebreak acted by itself.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    reason = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
