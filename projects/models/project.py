import math
from collections.abc import Callable

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models


def a_number(value: float) -> None:
    """NaN passes every comparison with a bound."""
    if math.isnan(value):
        raise ValidationError("Enter a number.")


def between(low: float, high: float) -> list[Callable[[float], None]]:
    return [a_number, MinValueValidator(low), MaxValueValidator(high)]


class WholeProjects(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        return super().get_queryset().filter(unarchiving=False, deleting=False)


class Project(models.Model):
    """The labels and help texts here serve the settings page and the API's documentation alike."""

    class Asking(models.TextChoices):
        BETTER = "better", "Which is better: left, tie or right"
        HOW_MUCH = "how_much", "By how much: five steps"
        GRADE = "grade", "Grade each candidate"

    class OverlapRule(models.TextChoices):
        SAMPLE = "sample", "Most pairs once, a random sample several times"
        FIXED = "fixed", "Every pair several times"
        DISPUTED = "disputed", "Another opinion only where answers disagree"

    class Planner(models.TextChoices):
        GUIDED = "guided", "Ask what teaches the ranker most"
        PLAIN = "plain", "Spread pairs evenly"
        MANUAL = "manual", "Only pairs queued through the API"

    slug = models.SlugField(
        "short name",
        unique=True,
        max_length=64,
        help_text="Used in addresses and commands, and cannot be changed. Letters, digits, - and _.",
    )
    name = models.CharField(max_length=120)
    simulated = models.BooleanField(default=False, help_text="Its data and its annotators are generated.")
    # Being read from an archive, and hidden from everyone until it is whole.
    unarchiving = models.BooleanField(default=False, editable=False)
    # Hidden for good, while a job removes what it held.
    deleting = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # Rises when anything but a new judgment changes what counts: an import, a ruling, an exclusion.
    revision = models.PositiveIntegerField(default=0)

    asking = models.CharField(
        "the question",
        max_length=12,
        choices=Asking,
        default=Asking.BETTER,
        help_text="Two candidates are always shown side by side. Earlier answers of every kind still count.",
    )
    instructions = models.TextField(
        blank=True,
        max_length=20_000,
        help_text="Markdown. A change starts a new version. Each judgment records the version in force.",
    )
    instructions_version = models.PositiveIntegerField(default=1)
    top_grade = models.PositiveSmallIntegerField(
        "highest grade",
        default=3,
        validators=between(1, 9),
        help_text="Grades run from 0 to this. It is fixed once annotators have graded on it.",
    )
    highlight_terms = models.BooleanField("highlight the query's words in candidates", default=True)

    planner = models.CharField(
        "how pairs are chosen",
        max_length=12,
        choices=Planner,
        default=Planner.GUIDED,
        help_text="The ranker never chooses the pairs of held-out queries.",
    )
    overlap_rule = models.CharField(
        "which pairs go to several people",
        max_length=12,
        choices=OverlapRule,
        default=OverlapRule.SAMPLE,
        help_text="Agreement can be measured only on pairs that several people have judged.",
    )
    overlap = models.PositiveSmallIntegerField(
        "people for a repeated pair",
        default=3,
        validators=between(1, 50),
        help_text="The most people that the queue hands one pair to.",
    )
    overlap_share = models.FloatField(
        "pairs in the random sample",
        default=0.1,
        validators=between(0, 1),
        help_text="The share of pairs that are repeated when most are asked once.",
    )
    gold_share = models.FloatField(
        "gold pairs mixed in",
        default=0.05,
        validators=between(0, 0.5),
        help_text="The share of each annotator's pairs that have a known answer, while there are any to ask.",
    )
    lease_minutes = models.PositiveSmallIntegerField(
        "minutes before an idle pair is passed on",
        default=10,
        validators=between(1, 1440),
        help_text="The time starts again while someone works, and a late answer is still kept.",
    )
    # A name and not a key, so that it stays when a ranking is replaced, or withdrawn and imported again.
    current_ranking = models.CharField(
        max_length=200,
        blank=True,
        default="",
        help_text="The ranking that your users get today, which a model has to beat. "
        "While there is none of this name, it is the first that was imported.",
    )
    test_share = models.FloatField(
        "new queries held out",
        default=0.2,
        validators=between(0, 1),
        help_text="The share kept for evaluation when a file names no split. No query ever changes sides.",
    )
    held_out_effort = models.FloatField(
        "judging spent on held-out queries",
        default=0.25,
        validators=between(0, 1),
        help_text="A larger share measures the ranker more precisely; a smaller one trains it sooner.",
    )

    weigh_annotators = models.BooleanField(
        "give reliable annotators more weight",
        default=True,
        help_text="Reliability is estimated from gold answers and from agreement with others.",
    )
    embedding_model = models.CharField(
        max_length=300,
        blank=True,
        help_text="A Hugging Face model's name, or a folder on the server. It adds similarity of meaning to "
        "the features computed from text, and needs the embeddings extra.",
    )
    retrain_after_judgments = models.PositiveIntegerField(
        "retrain after this many new judgments",
        default=0,
        validators=between(0, 10_000_000),
        help_text="0 turns this off.",
    )
    retrain_every_hours = models.PositiveSmallIntegerField(
        "retrain after this many hours", default=0, validators=between(0, 8760), help_text="0 turns this off."
    )
    auto_promote = models.BooleanField(
        "promote new models automatically",
        default=False,
        help_text="Unless one is clearly worse than the promoted model on training queries.",
    )

    objects = WholeProjects()
    including_hidden = models.Manager["Project"]()

    def __str__(self) -> str:
        return self.name

    def ranking_names(self) -> list[str]:
        return list(self.rankings.filter(ready=True).order_by("pk").values_list("name", flat=True))

    def note_change(self) -> None:
        """Marks every stored report as out of date."""
        Project.objects.filter(pk=self.pk).update(revision=models.F("revision") + 1)
        self.refresh_from_db(fields=["revision"])

    def locked(self) -> "Project":
        """A fresh copy, which no other transaction can change until this one ends."""
        return Project.objects.select_for_update(no_key=True).get(pk=self.pk)


class EarlierInstructions(models.Model):
    """A version that was replaced. Judgments name the version that they were given under."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="earlier_instructions")
    version = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    replaced_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    replaced_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="one_text_a_version")]
