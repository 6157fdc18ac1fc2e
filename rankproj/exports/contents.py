"""Queries and candidates as the tables that importing reads."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from annotations.data.candidates import CANDIDATE_COLUMNS, describe_rows
from annotations.data.documents import current_documents
from annotations.data.parts import WIDTH_OF_TEXT, active_queries, index_parts, query_columns
from annotations.index import CandidateIndex
from annotations.models import Candidate, Document, Field
from projects.db.snapshots import ROWS_A_BATCH
from projects.models import Project
from projects.web.tables import json_line, write_table

QUERY_COLUMNS = ("query_id", "query", "split", "context", "group", "tags")
USUAL_CHARACTERS = 500


def write_queries(project: Project, split: str | None, format: str) -> Iterator[bytes]:
    queries = active_queries(project, split).order_by("query_id")
    stored = queries.values_list("query_id", "text", "split", "context", "group", "tags").iterator()
    rows = ((*row, ", ".join(tags) if format == "csv" else tags) for *row, tags in stored)
    return write_table(QUERY_COLUMNS, iter(lambda: list(islice(rows, ROWS_A_BATCH)), []), format)


def contents_of(index: CandidateIndex) -> list[dict[str, Any]]:
    """Each row's current fields."""
    keys = zip(index.query_pks[index.query_of_row].tolist(), index.doc_ids, strict=True)
    return [version.content if version else {} for version in current_documents(index.project, keys)]


def _width_of_documents(project: Project) -> int:
    """Longer documents make smaller parts. The newest stand for all."""
    newest = Document.objects.filter(project=project).order_by("-pk").values_list("content", flat=True)[:20]
    longest = max((len(str(content)) for content in newest), default=0)
    return max(WIDTH_OF_TEXT, WIDTH_OF_TEXT * longest // USUAL_CHARACTERS)


def write_candidates(project: Project, split: str | None) -> Iterator[bytes]:
    """Fields and features are objects of their own, so that none of their names can be taken for a label."""
    width = max(Field.objects.visible(project).count(), _width_of_documents(project))
    for index in index_parts(project, split, width):
        rows = index.of_queries(Candidate.objects.all()).values_list(*CANDIDATE_COLUMNS, named=True)
        stored = {row.pk: row for row in rows}
        candidates = describe_rows(index, [stored[pk] for pk in index.candidate_pks.tolist()])
        queries, lines = query_columns(index), bytearray()
        for query, candidate in zip(index.query_of_row.tolist(), candidates, strict=True):
            record = dict(zip(QUERY_COLUMNS, queries[query], strict=False))
            record |= {name: getattr(candidate, name) for name in ("doc_id", "system", "fields", "features")}
            # Not kept in a list, where each would hold on to a buffer of many times its size.
            lines += json_line({key: value for key, value in record.items() if value})
        yield bytes(lines)
