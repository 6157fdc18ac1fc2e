import uuid

from django.contrib.auth.models import User
from django.db import models

from projects.models import Job, Project


class Import(models.Model):
    """Every imported row names its import as `source`, and is visible only while that is published."""

    class Status(models.TextChoices):
        STAGING = "staging"
        # A dry run that ended well. It wrote no rows.
        PREVIEWED = "previewed"
        PUBLISHED = "published"
        FAILED = "failed"
        WITHDRAWN = "withdrawn"

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # Unlike the primary key, this survives a move to another server. A request may choose it.
    key = models.UUIDField(default=uuid.uuid4)
    status = models.CharField(max_length=12, choices=Status, default=Status.STAGING)
    name = models.CharField(max_length=300, blank=True)
    # Each has a `name`, and either a `path` or, for an upload, where it is `stored` while it is needed.
    files = models.JSONField(default=list)
    mapping = models.JSONField(default=dict)
    dry_run = models.BooleanField(default=False)
    # Its votes were sent as they were given, so none of them is the copy of an earlier one.
    all_new = models.BooleanField(default=False)
    # `counts` of what it changed, `notes`, and the `error` if it failed.
    summary = models.JSONField(default=dict)
    # What each file and column was taken for.
    tables = models.JSONField(default=list)
    # What clearing, withdrawing and repeating it need to know.
    ledger = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_import_a_key")]
