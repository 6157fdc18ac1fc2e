from datetime import timedelta

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from projects.models.project import Project

SHORTEST_REST = timedelta(minutes=1)


class Job(models.Model):
    """Background work. This row is the truth; a Celery message carries only its id."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Lane(models.TextChoices):
        SHORT = "short"
        LONG = "long"

    UNFINISHED = (Status.QUEUED, Status.RUNNING)
    # The one kind that runs in a project that is being deleted. Its row goes with the project.
    DELETION = "delete_project"

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=40)
    params = models.JSONField(default=dict)
    lane = models.CharField(max_length=8, choices=Lane)
    # The first job of the chain that this one is a step of.
    root = models.ForeignKey("self", models.CASCADE, null=True, related_name="steps")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # While a job waits, asking for the same kind and key again gives the same job.
    key = models.CharField(max_length=200, blank=True)
    # Only one job that holds this lock runs in the project at a time.
    lock = models.CharField(max_length=40, blank=True)

    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    cancel_requested = models.BooleanField(default=False)

    # Each claim raises `attempts`, so a process that lost its claim can no longer write to the job.
    attempts = models.PositiveSmallIntegerField(default=0)
    process = models.CharField(max_length=300, blank=True)
    # A command runs its own jobs, and workers leave them alone.
    in_command = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["status", "lane"]), models.Index(fields=["project", "kind"])]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "kind", "key"], condition=~Q(key=""), name="one_waiting_job"
            ),
            models.UniqueConstraint(
                fields=["project", "lock"],
                condition=Q(status="running") & ~Q(lock=""),
                name="one_lock_holder",
            ),
        ]

    @property
    def finished(self) -> bool:
        return self.status not in self.UNFINISHED

    @property
    def has_rested(self) -> bool:
        """Whether it ended long enough ago to be repeated unasked: five times as long as it took."""
        if self.finished_at is None:
            return False
        took = self.finished_at - (self.started_at or self.finished_at)
        return timezone.now() > self.finished_at + max(SHORTEST_REST, 5 * took)

    def chain(self) -> "models.QuerySet[Job]":
        """The first job and every step that it led to, oldest first."""
        first = self.root_id or self.pk
        return Job.objects.filter(Q(pk=first) | Q(root=first)).order_by("pk")

    def current_step(self) -> "Job":
        """The job that speaks for the whole chain: one that failed, else one at work, else the last."""
        steps = list(self.chain())
        for status in (Job.Status.FAILED, Job.Status.RUNNING, Job.Status.CANCELLED, Job.Status.QUEUED):
            if matching := [step for step in steps if step.status == status]:
                return matching[0]
        return steps[-1]
