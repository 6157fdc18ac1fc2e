from django.db import models

from projects.models import Project


class Engine(models.Model):
    """How a project searches one of the servers that the admin allows."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="engines", db_index=False)
    name = models.CharField(max_length=40)
    # Only the name. Its address and its key are the admin's: see `connectors.servers`.
    server = models.CharField(max_length=100)
    index = models.CharField(max_length=255, blank=True)
    # As the engineer wrote it, with `{{query}}` for the query's text.
    search = models.TextField(blank=True)
    # For a search API: the path to the list of results in its reply.
    results = models.CharField(max_length=200, blank=True)
    id_field = models.CharField(max_length=200, blank=True)
    shown_fields = models.JSONField(default=list)
    # Pairs of a name and a query, since PostgreSQL would lose the order of an object's keys.
    features = models.JSONField(default=list)
    top = models.PositiveIntegerField(default=50)
    every_hours = models.PositiveIntegerField(null=True)
    last_started_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_engine_a_name")]
