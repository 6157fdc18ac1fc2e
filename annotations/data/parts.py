"""A project in parts of a few whole queries, so that an export's memory does not grow with the project."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery

from annotations.index import CandidateIndex, load_index
from annotations.models import Candidate, Query
from projects.models import Project

CANDIDATES_A_PART = 20_000
QUERIES_A_PART = 2000
# A document takes about as much memory as this many features.
WIDTH_OF_TEXT = 200


def active_queries(project: Project, split: str | None = None) -> QuerySet[Query]:
    queries = Query.objects.visible(project).filter(retired=False)
    return queries.filter(split=split) if split else queries


def count_for_query(rows: QuerySet) -> Subquery:
    """To annotate queries with how many of `rows` each has; null where it has none."""
    own = rows.filter(query=OuterRef("pk")).order_by().values("query")
    return Subquery(own.annotate(count=Count("*")).values("count"))


def index_parts(
    project: Project, split: str | None = None, width: int = 0, key: Callable[[str], Any] = str
) -> Iterator[CandidateIndex]:
    """In the order of query ids, by `key`. `width` is the number of features that each candidate brings."""
    limit = CANDIDATES_A_PART * 20 // max(width, 20)
    queries = active_queries(project, split).annotate(size=count_for_query(Candidate.objects.all()))
    part: list[int] = []
    candidates = 0
    for _, pk, size in sorted(queries.values_list("query_id", "pk", "size"), key=lambda query: key(query[0])):
        part.append(pk)
        candidates += size or 0
        if candidates >= limit or len(part) == QUERIES_A_PART:
            yield load_index(project, query_pks=part)
            part, candidates = [], 0
    if part:
        yield load_index(project, query_pks=part)


def query_columns(index: CandidateIndex) -> list[tuple[str, str, str]]:
    """Each query's `query_id`, `query` and `split`, with which every table of ours begins."""
    stored = {row[0]: row for row in index.queries.values_list("query_id", "text", "split")}
    return [stored[query_id] for query_id in index.query_ids]
