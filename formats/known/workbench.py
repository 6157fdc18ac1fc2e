"""OpenSearch's Search Relevance Workbench: a judgment list or a query set, as sent or as fetched."""

from collections.abc import Iterator
from typing import Any

from .. import limits, objects
from ..json_rows import Row, objects_at
from ..records import Table
from .signatures import TextFile

_FETCHED = "hits.hits.*._source"
# These lists were made from an LLM's answers, and from clicks.
_NOT_BY_PEOPLE = ("LLM_JUDGMENT", "UBI_JUDGMENT")


def matches(file: TextFile) -> bool:
    return _holds(file, "judgmentRatings") or _holds(file, "querySetQueries")


def _holds(file: TextFile, name: str) -> bool:
    return bool({f"{name}.*", f"{_FETCHED}.{name}.*"} & file.paths)


def read(file: TextFile) -> list[Table]:
    lists = objects_at(file.text, _FETCHED if _FETCHED in file.paths else "", limit=limits.WHOLE_CHARACTERS)
    kind, rows = ("queries", _queries) if _holds(file, "querySetQueries") else ("grades", _ratings)
    return [
        file.table_of("workbench", (row for _, _, one in lists for row in rows(one)), unit="query", kind=kind)
    ]


def _queries(query_set: dict[str, Any]) -> Iterator[Row]:
    for number, query in enumerate(objects.members(query_set, "querySetQueries", 1), 1):
        yield number, 0, {"query": query.get("queryText"), "context": query.get("referenceAnswer")}


def _ratings(judgments: dict[str, Any]) -> Iterator[Row]:
    maker = {}
    if judgments.get("type") in _NOT_BY_PEOPLE:
        maker = {"annotator": judgments.get("name") or judgments["type"], "annotator_kind": "model"}
    for number, query in enumerate(objects.members(judgments, "judgmentRatings", 1), 1):
        for rating in objects.members(query, "ratings", number) or [{}]:
            row = {"query": query.get("query"), "docId": rating.get("docId"), "rating": rating.get("rating")}
            yield number, 0, row | (maker if rating else {})
