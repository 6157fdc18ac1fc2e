from django.db import models

from projects.models import Job, Project


class StoredReport(models.Model):
    """Figures that took long to compute. Deleting a row loses nothing but time."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=40)
    # A digest of the code's version and of what the reader chose.
    key = models.CharField(max_length=64)
    # The labels and settings that they were computed from; empty until they first have been.
    stamp = models.CharField(max_length=100, blank=True)
    computed_at = models.DateTimeField(null=True)
    # A NumPy .npz archive.
    content = models.BinaryField(default=b"")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind", "key"], name="one_report_a_key")]
