from django.db import models

from annotations.models import Import, Ranking
from projects.models import Project


class Snapshot(models.Model):
    """What a search engine was asked when its results were imported. It counts while its import does."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    source = models.ForeignKey(Import, models.CASCADE, related_name="+")
    ranking = models.ForeignKey(Ranking, models.CASCADE, related_name="+")
    # The rest is a copy, since an engine's set-up can be changed or deleted. See `EngineSearch`.
    engine = models.CharField(max_length=40)
    place = models.CharField(max_length=400)
    kind = models.CharField(max_length=20)
    search = models.JSONField()
    top = models.PositiveIntegerField()
    features = models.JSONField()
