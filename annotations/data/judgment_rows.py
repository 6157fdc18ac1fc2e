"""Judgments as flat rows, the same in an export and in the feed."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotations.choices import choice_of
from annotations.data.parts import index_parts
from annotations.labels import load_labels
from annotations.models import Judgment
from projects.db.snapshots import row_batches
from projects.models import Project

COLUMNS = (
    *("id", "query_id", "query", "split", "left", "right", "doc_id", "choice", "probability", "grade"),
    *("annotator", "annotator_kind", "given_at", "seconds", "reason", "steps"),
    *("instructions_version", "comment"),
)
_STORED = (
    *("pk", "query__query_id", "query__text", "query__split", "left__doc_id", "right__doc_id", "kind"),
    *("value", "neither", "annotator__name", "annotator__is_model", Cast("given_at", TextField())),
    *("active_ms", "reason", "steps", "instructions_version", "comment"),
)
_REASONS = dict(Judgment.Reason.choices)

Row = tuple[Any, ...]


def judgment_rows(judgments: QuerySet[Judgment]) -> Iterator[list[Row]]:
    """Batches of rows that have `COLUMNS`."""
    with closing(row_batches(judgments.values_list(*_STORED))) as batches:  # type: ignore[type-var]
        for batch in batches:
            yield list(map(_flat, batch))


def _flat(stored: Row) -> Row:
    pk, query_id, query, split, left, right, kind, value, neither, name, is_model, at, ms, why = stored[:14]
    choice = choice_of(kind, value, neither)
    if right is None:
        left, doc_id, probability, grade = None, left, None, value
    else:
        doc_id, probability, grade = None, value, None
    by = "model" if is_model else "person"
    # The databases write a time in UTC alike, but for its zone and the zeros that end it.
    given_at = f"{at[:10]}T{at[11:19]}.{at[20:].removesuffix('+00'):0<6}Z"
    answer = pk, query_id, query, split, left, right, doc_id, choice, probability, grade
    return (*answer, name, by, given_at, ms and ms / 1000, _REASONS[why], *stored[14:])


def all_judgments(project: Project, split: str | None) -> Iterator[list[Row]]:
    """Oldest first: corrected answers too, and those about what has since been retired."""
    judgments = Judgment.objects.visible(project).order_by("pk")
    return judgment_rows(judgments.filter(query__split=split) if split else judgments)


def counted_judgments(project: Project, split: str | None) -> Iterator[list[Row]]:
    """Only the answers that pair sets and reports are made from."""
    for index in index_parts(project, split):
        counted = set(load_labels(index).votes.pk.tolist())
        for rows in judgment_rows(index.of_queries(Judgment.objects.published(project)).order_by("pk")):
            yield [row for row in rows if row[0] in counted]
