from django.db import models

from annotations.models.imports import Import
from annotations.models.visibility import UNCHECKED, ImportedRows
from projects.models import Project


class ClickBlock(models.Model):
    """Some searches of a click log, each known by a digest of its id and by nothing of its visitor.

    Counts alone could not say which searches two files share. A search always falls in the same `part`, so
    that logs of any size are merged a part at a time.
    """

    PARTS = 64

    project = models.ForeignKey(Project, related_name="+", **UNCHECKED)
    source = models.ForeignKey(Import, related_name="+", **UNCHECKED)
    part = models.PositiveSmallIntegerField()
    size = models.PositiveIntegerField(help_text="Its number of rows.")
    # Little-endian uint64: a digest for each search and its query.
    searches = models.BinaryField()
    # Parquet: `formats.records.CLICKS` with digests, `search` in place of the id and `query_key` besides.
    rows = models.BinaryField()

    objects = ImportedRows["ClickBlock"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "part", "source", "size"])]
