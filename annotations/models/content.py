"""What is judged and ranked."""

from django.db import models

from annotations.models.imports import Import
from annotations.models.visibility import UNCHECKED, UNCHECKED_INDEXED, ImportedRows
from projects.models import Project


class Query(models.Model):
    class Split(models.TextChoices):
        TRAIN = "train"
        TEST = "test"

    project = models.ForeignKey(Project, models.CASCADE, related_name="queries", db_index=False)
    source = models.ForeignKey(Import, models.DO_NOTHING, related_name="+")
    query_id = models.CharField(max_length=500)
    text = models.TextField(blank=True)
    context = models.TextField(blank=True)
    group = models.CharField(max_length=500, blank=True)
    tags = models.JSONField(default=list)
    split = models.CharField(max_length=5, choices=Split)
    # A digest of the group, else of the normalised text and context, else of the id. Twins share it.
    twin_key = models.CharField(max_length=64)
    retired = models.BooleanField(default=False)

    objects = ImportedRows["Query"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "query_id"], name="one_query_an_id")]
        indexes = [models.Index(fields=["project", "twin_key"])]


class Candidate(models.Model):
    """A document for a query. Its content is the current `Document`; its features are in `FeatureBlock`s."""

    query = models.ForeignKey(Query, related_name="candidates", **UNCHECKED)
    source = models.ForeignKey(Import, related_name="+", **UNCHECKED)
    doc_id = models.CharField(max_length=500)
    system = models.CharField(max_length=200, blank=True)
    retired = models.BooleanField(default=False)

    objects = ImportedRows["Candidate"].as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["query", "doc_id"], name="one_candidate_a_document")]


class Document(models.Model):
    """One immutable version of a document's content: for one query, or for all where `query` is null."""

    project = models.ForeignKey(Project, related_name="+", **UNCHECKED)
    source = models.ForeignKey(Import, related_name="+", **UNCHECKED)
    query = models.ForeignKey(Query, null=True, related_name="+", **UNCHECKED)
    doc_id = models.CharField(max_length=500)
    # By field name: a string, a number, or a list of strings.
    content = models.JSONField()

    objects = ImportedRows["Document"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "doc_id", "query"])]


class Field(models.Model):
    """A column of the project's candidates or documents, and what it is used for."""

    class Type(models.TextChoices):
        TEXT = "text"
        MARKDOWN = "markdown"
        IMAGE = "image"
        LINK = "link"
        NUMBER = "number"

    project = models.ForeignKey(Project, models.CASCADE, related_name="fields", db_index=False)
    source = models.ForeignKey(Import, models.DO_NOTHING, related_name="+")
    name = models.CharField(max_length=200)
    type = models.CharField(max_length=10, choices=Type)
    shown = models.BooleanField(default=False)
    feature = models.BooleanField(default=False)
    position = models.PositiveIntegerField(default=0)
    # Its values are in feature blocks, not in documents.
    packed = models.BooleanField(default=False)
    # It came from a format, such as LETOR, that leaves zeros out.
    sparse = models.BooleanField(default=False)

    objects = ImportedRows["Field"].as_manager()

    class Meta:
        ordering = ["position", "name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_field_a_name")]


class FeatureBlock(models.Model):
    """Imported features for some candidates of one query. A later block overrides the columns that it has."""

    query = models.ForeignKey(Query, related_name="+", **UNCHECKED_INDEXED)
    source = models.ForeignKey(Import, related_name="+", **UNCHECKED)
    # Sparse fields that the block has no column for are 0 in it, not missing.
    sparse = models.BooleanField(default=False)
    # Little-endian: int64 ids of candidates and fields, and float32 candidates × fields with NaN for missing.
    candidate_ids = models.BinaryField()
    field_ids = models.BinaryField()
    values = models.BinaryField()
    # Numbers that float32 would alter, for showing: `annotations.data.features.EXACT` records.
    exact = models.BinaryField(null=True)

    objects = ImportedRows["FeatureBlock"].as_manager()
