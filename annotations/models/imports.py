from django.contrib.auth.models import User
from django.db import models

from projects.models import Job, Project


class Import(models.Model):
    """Every imported row names its import as `source`, and is visible only while that is published."""

    class Status(models.TextChoices):
        STAGING = "staging"
        PUBLISHED = "published"
        FAILED = "failed"
        WITHDRAWN = "withdrawn"

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    status = models.CharField(max_length=12, choices=Status, default=Status.STAGING)
    name = models.CharField(max_length=300, blank=True)
    summary = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True)
