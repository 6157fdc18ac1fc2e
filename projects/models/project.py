from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models


def between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Project(models.Model):
    class Asking(models.TextChoices):
        BETTER = "better", "Which is better"
        HOW_MUCH = "how_much", "By how much"
        GRADE = "grade", "Grade each"

    class OverlapRule(models.TextChoices):
        SAMPLE = "sample", "Most pairs once, a random sample several times"
        FIXED = "fixed", "Every pair several times"
        DISPUTED = "disputed", "Another opinion only where answers disagree"

    class Planner(models.TextChoices):
        GUIDED = "guided", "Ask what teaches the ranker most"
        PLAIN = "plain", "Spread pairs evenly"
        MANUAL = "manual", "Only pairs queued through the API"

    slug = models.SlugField(unique=True, max_length=64)
    name = models.CharField(max_length=120)
    simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # Rises whenever something other than a new judgment changes what counts: an import, a ruling, an exclusion.
    revision = models.PositiveIntegerField(default=0)

    asking = models.CharField(max_length=12, choices=Asking, default=Asking.BETTER)
    instructions = models.TextField(blank=True, max_length=20_000)
    instructions_version = models.PositiveIntegerField(default=1)
    top_grade = models.PositiveSmallIntegerField(default=3, validators=between(1, 9))
    highlight_terms = models.BooleanField(default=True)

    planner = models.CharField(max_length=12, choices=Planner, default=Planner.GUIDED)
    overlap_rule = models.CharField(max_length=12, choices=OverlapRule, default=OverlapRule.SAMPLE)
    overlap = models.PositiveSmallIntegerField(default=3, validators=between(1, 50))
    overlap_share = models.FloatField(default=0.1, validators=between(0, 1))
    gold_share = models.FloatField(default=0.05, validators=between(0, 0.5))
    lease_minutes = models.PositiveSmallIntegerField(default=10, validators=between(1, 1440))
    test_share = models.FloatField(default=0.2, validators=between(0, 1))
    held_out_effort = models.FloatField(default=0.25, validators=between(0, 1))

    weigh_annotators = models.BooleanField(default=True)
    embedding_model = models.CharField(max_length=300, blank=True)
    retrain_after_judgments = models.PositiveIntegerField(default=0, validators=between(0, 10_000_000))
    retrain_every_hours = models.PositiveSmallIntegerField(default=0, validators=between(0, 8760))
    auto_promote = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    def note_change(self) -> None:
        """Marks every stored report as out of date."""
        Project.objects.filter(pk=self.pk).update(revision=models.F("revision") + 1)
        self.refresh_from_db(fields=["revision"])
