"""What waits to be asked, and who has been handed it."""

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from annotations.models.content import Candidate, Document, Query
from annotations.models.judgments import Annotator, Judgment
from annotations.models.visibility import UNCHECKED, UNCHECKED_INDEXED
from projects.models import Project


class Lane(models.IntegerChoices):
    """Listed in order of priority, whatever their numbers. Held-out and gold are mixed in by their shares."""

    RETURNED = 0
    DUEL = 6
    REQUESTED = 1
    GUIDED = 2
    PLAIN = 3
    HELD_OUT = 4
    GOLD = 5

    def behind(self) -> list["Lane"]:
        return list(Lane)[list(Lane).index(self) + 1 :]


class LanePositions(models.Model):
    """A position in each lane, in a column of the lane's name."""

    returned = models.BigIntegerField(default=0)
    duel = models.BigIntegerField(default=0)
    requested = models.BigIntegerField(default=0)
    guided = models.BigIntegerField(default=0)
    plain = models.BigIntegerField(default=0)
    held_out = models.BigIntegerField(default=0)
    gold = models.BigIntegerField(default=0)

    class Meta:
        abstract = True

    def position(self, lane: Lane) -> int:
        return getattr(self, lane.name.lower())

    def set_position(self, lane: Lane, position: int) -> None:
        setattr(self, lane.name.lower(), position)


class Queue(LanePositions):
    """Its positions are the last given out. Whatever changes a project's questions locks this row first."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # Rises when questions behind the seats' positions may have opened, which sends each seat back to 0.
    epoch = models.IntegerField(default=0)
    # The settings, shown fields (names, in JSON) and revision that the queue was last brought in line with.
    overlap_settings = models.CharField(max_length=100, default="")
    screen_settings = models.CharField(max_length=100, default="")
    shown_fields = models.TextField(default="[]")
    revision = models.BigIntegerField(default=0)
    # While a change of overlap works through the questions, the first that it has yet to reach.
    overlap_next = models.ForeignKey("Question", null=True, related_name="+", **UNCHECKED)
    # How many held-out questions are owed, to keep their share of the effort.
    held_out_owed = models.FloatField(default=0)
    # Whether each planner has nothing more to add.
    held_out_planned = models.BooleanField(default=False)
    plain_planned = models.BooleanField(default=False)
    # The last query that the plain planner visited, and whether this round of the queries has added anything.
    plain_after = models.ForeignKey(Query, null=True, related_name="+", **UNCHECKED)
    plain_added = models.BooleanField(default=False)

    def next_positions(self, lane: Lane, count: int) -> range:
        last = self.position(lane)
        self.set_position(lane, last + count)
        return range(last + 1, last + count + 1)

    def plan_afresh(self) -> None:
        self.held_out_planned, self.plain_planned, self.plain_added = False, False, True


class Question(models.Model):
    """A planned pair (`left` has the lower id) or, with no `right`, a candidate to grade."""

    project = models.ForeignKey(Project, related_name="+", **UNCHECKED)
    query = models.ForeignKey(Query, related_name="+", **UNCHECKED_INDEXED)
    left = models.ForeignKey(Candidate, related_name="+", **UNCHECKED)
    right = models.ForeignKey(Candidate, null=True, related_name="+", **UNCHECKED)
    grading = models.BooleanField(default=False)
    reason = models.PositiveSmallIntegerField(choices=Judgment.Reason)
    lane = models.PositiveSmallIntegerField(choices=Lane)
    position = models.BigIntegerField()

    # What `wanted` is worked out from: a random number that picks the overlap sample, an overlap of its own,
    # further opinions asked for, people whose answers were imported, and people who could not judge it.
    draw = models.FloatField(default=1)
    overlap = models.SmallIntegerField(null=True)
    extra = models.SmallIntegerField(default=0)
    imported = models.IntegerField(default=0)
    declined = models.IntegerField(default=0)
    # How many people to ask, and how many have answered it or hold it now.
    wanted = models.IntegerField(default=0)
    taken = models.IntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(
                fields=["project", "grading", "lane", "position"],
                condition=Q(taken__lt=F("wanted")),
                name="open_questions",
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["left", "right"], name="one_question_a_pair"),
            models.UniqueConstraint(fields=["left"], condition=Q(right=None), name="one_question_a_grade"),
        ]


class Seat(LanePositions):
    """Nothing up to its positions is left for the annotator. Whatever changes their assignments locks it."""

    annotator = models.OneToOneField(Annotator, models.CASCADE, primary_key=True, related_name="seat")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    # One lease covers all that they hold. Null once it has run out and been cleared.
    lease_ends_at = models.DateTimeField(null=True)
    epoch = models.IntegerField(default=0)
    # How many screens in a row they have been handed about one query.
    streak = models.SmallIntegerField(default=0)
    streak_lane = models.PositiveSmallIntegerField(default=0)
    streak_query = models.ForeignKey(Query, null=True, related_name="+", **UNCHECKED)
    gold_owed = models.FloatField(default=0)

    # Set as the seat is locked: whether the annotator's answers count toward overlap.
    uses_overlap: bool

    class Meta:
        indexes = [models.Index(fields=["project", "lease_ends_at"])]


class Assignment(models.Model):
    """One question handed to one annotator, with all that they were shown."""

    class State(models.IntegerChoices):
        HELD = 0
        ANSWERED = 1
        DECLINED = 2
        # Never handed out: it records that their answer came from a file.
        IMPORTED = 3
        # From here on, the annotator may be handed the question again.
        EXPIRED = 4
        OUTDATED = 5

    class Side(models.IntegerChoices):
        BOTH = 0
        LEFT = 1
        RIGHT = 2

    question = models.ForeignKey(Question, related_name="assignments", **UNCHECKED)
    annotator = models.ForeignKey(Annotator, related_name="assignments", **UNCHECKED)
    state = models.PositiveSmallIntegerField(choices=State, default=State.HELD)
    # Grading asks two questions on one screen. The second names the first, whose id is the one in the API.
    lead = models.ForeignKey("self", null=True, related_name="+", **UNCHECKED)
    side = models.PositiveSmallIntegerField(choices=Side, default=Side.BOTH)

    query = models.ForeignKey(Query, related_name="+", **UNCHECKED)
    left = models.ForeignKey(Candidate, related_name="+", **UNCHECKED)
    right = models.ForeignKey(Candidate, null=True, related_name="+", **UNCHECKED)
    left_document = models.ForeignKey(Document, null=True, related_name="+", **UNCHECKED)
    right_document = models.ForeignKey(Document, null=True, related_name="+", **UNCHECKED)
    asking = models.CharField(max_length=12, choices=Project.Asking, default=Project.Asking.BETTER)
    top_grade = models.PositiveSmallIntegerField(default=0)
    reason = models.PositiveSmallIntegerField(choices=Judgment.Reason, default=Judgment.Reason.IMPORTED)
    instructions_version = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    # The latest answer's key, when it was given, and what the client's own clock said then.
    key = models.UUIDField(null=True)
    answered_at = models.DateTimeField(null=True)
    client_time = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["question"]),
            models.Index(fields=["annotator", "state", "answered_at"]),
            models.Index(fields=["lead"], condition=Q(lead__isnull=False), name="assignment_by_lead"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["question", "annotator"], condition=Q(state__lt=4), name="one_assignment_a_person"
            )
        ]


class Pool(models.Model):
    """The candidates of a held-out query that get judged. It may be added to, and never loses one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    query = models.OneToOneField(Query, related_name="pool", **UNCHECKED)
    candidate_ids = models.JSONField(default=list)
    # How many times pairs have been planned for it, and whether grades have, since it last grew.
    passes = models.PositiveSmallIntegerField(default=0)
    graded = models.BooleanField(default=False)
