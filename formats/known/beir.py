"""BEIR's qrels and queries. Its corpus is a plain table of documents."""

from pathlib import PurePosixPath

from ..mapping import plain
from ..records import Table
from .signatures import UNJUDGED, by_header

_QRELS = {"queryid": "query_id", "corpusid": "doc_id", "score": "grade"}
_QUERIES = {"id": "query_id", "text": "query"}


def matches(table: Table, headers: list[str]) -> bool:
    own = {name for name in headers if not name.startswith("metadata")}
    return set(map(plain, headers)) == set(_QRELS) or (own == {"_id", "text"} and "quer" in _stem(table))


def apply(table: Table, headers: list[str]) -> None:
    table.ignores_the_rest = True
    if "_id" in headers:
        table.kind, table.roles = "queries", by_header(headers, _QUERIES)
    else:
        table.kind, table.roles, table.values = "grades", by_header(headers, _QRELS), UNJUDGED
        table.split = _stem(table) if _stem(table) in ("train", "test") else ""


def _stem(table: Table) -> str:
    return PurePosixPath(table.name).name.partition(".")[0].lower()
