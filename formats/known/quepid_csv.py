"""Quepid's CSV exports: ratings, a detailed case, a snapshot, and a book with a column for each judge."""

import re

from ..mapping import plain
from ..records import Table
from .signatures import by_header, has

_OF_THE_CASE = [
    "teamname",
    "casename",
    "caseid",
    "snapshotname",
    "snapshottime",
    "score",
    "datelastscored",
    "count",
]
_ROLES = {"querytext": "query", "query": "query", "docid": "doc_id", "docposition": "rank", "rating": "grade"}
_BOOK = re.compile(r"book_\d+_(judgements|export)")
_JUDGE = re.compile(r"anonymous|unknown|\S+@\S+\.\S+", re.IGNORECASE)


def matches(table: Table, headers: list[str]) -> bool:
    is_of_a_case = has(headers, "caseid", "querytext") and (
        has(headers, "casename") or has(headers, "snapshotname")
    )
    return is_of_a_case or set(headers) == {"query", "docid", "rating"} or bool(_judges(table, headers))


def apply(table: Table, headers: list[str]) -> None:
    table.roles = by_header(headers, _ROLES) | dict.fromkeys(_judges(table, headers), "annotator_answers")
    if has(headers, "caseid"):
        # A summary has no documents. Elsewhere `score` is the engine's, and `count` a document's field.
        of_the_case = _OF_THE_CASE[:5] if has(headers, "docid") else _OF_THE_CASE
        table.roles |= by_header(headers, dict.fromkeys(of_the_case, "ignore"))
        # A query with no results is a short row.
        table.has_short_rows = True


def _judges(table: Table, headers: list[str]) -> list[str]:
    """Judges' names could be those of features, so the file's name or one of theirs must tell."""
    others = [name for name in headers if name not in ("query", "docid")]
    is_a_book = _BOOK.search(table.name) or any(map(_JUDGE.fullmatch, others))
    return (
        others if is_a_book and len(others) == len(headers) - 2 and "rating" not in map(plain, others) else []
    )
