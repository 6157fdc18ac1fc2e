"""Language models that judge, what they were asked, and what they replied."""

from django.contrib.auth.models import User
from django.db import models

from annotations.models import Annotator, Query
from annotations.models.visibility import UNCHECKED
from projects.models import Job, Project


class Judge(models.Model):
    """Its answers are the judgments of `annotator`. `server` is a name from the admin's list."""

    class Task(models.TextChoices):
        PAIRS = "pairs", "Compare pairs, in both orders"
        GRADES = "grades", "Grade each candidate"
        LISTS = "lists", "Order each query's list"

    project = models.ForeignKey(Project, models.CASCADE, related_name="judges")
    annotator = models.OneToOneField(Annotator, models.CASCADE, related_name="+")
    server = models.CharField(max_length=100)
    model = models.CharField(max_length=200)
    task = models.CharField(max_length=10, choices=Task)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def name(self) -> str:
        return self.annotator.name

    @property
    def ranking_name(self) -> str:
        return f"{self.name} (model judge)"


class JudgeRun(models.Model):
    """One job's worth of asking. A trial shows reasons, and records no judgment."""

    class Status(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        LIMIT = "limit", "Stopped at the limit"
        FAILED = "failed"
        CANCELLED = "cancelled"

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="runs")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    trial = models.BooleanField(default=False)
    options = models.JSONField(default=dict)
    prompt_version = models.CharField(max_length=20)
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    message = models.TextField(blank=True)
    # For a trial: the digests of its questions, some of which an earlier run may have paid for.
    digests = models.JSONField(default=list)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def is_running(self) -> bool:
        return self.status == self.Status.RUNNING

    def trial_replies(self) -> list["JudgeReply"]:
        """In the order of asking."""
        replies = self.judge.replies.filter(digest__in=self.digests).select_related("query")
        return sorted(replies, key=lambda reply: self.digests.index(reply.digest))


class JudgeReply(models.Model):
    """A reply that was paid for. A question with the same digest is never sent again."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="replies", db_index=False)
    run = models.ForeignKey(JudgeRun, models.CASCADE, related_name="replies")
    digest = models.CharField(max_length=32)
    query = models.ForeignKey(Query, related_name="+", **UNCHECKED)
    # In the order shown.
    doc_ids = models.JSONField()
    # A vote for the first candidate, a grade, or positions in `doc_ids`, best first. Null is "can't judge".
    answer = models.JSONField(null=True)
    reason = models.TextField(blank=True)
    # As the server named it, which for an alias is the release behind it.
    model = models.CharField(max_length=200)
    prompt_version = models.CharField(max_length=20)
    tokens = models.PositiveIntegerField()
    # Whether its judgments have been written.
    recorded = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "digest"], name="one_reply_a_question")]
