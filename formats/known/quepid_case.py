"""A Quepid case, or its ratings alone as JSON. Ratings are a list, or an object by document."""

from collections.abc import Iterator

from .. import objects
from ..json_rows import Row, objects_at
from ..records import Table
from .signatures import TextFile


def matches(file: TextFile) -> bool:
    is_a_case = "queries.*.query_text" in file.paths and {"case_name", "queries.*.arranged_at"} & file.paths
    return bool(is_a_case) or {"queries.*.query", "queries.*.ratings."} <= file.paths


def read(file: TextFile) -> list[Table]:
    return [file.table_of("quepid-case", _rows(file), unit="query", kind="grades")]


def _rows(file: TextFile) -> Iterator[Row]:
    for number, size, query in objects_at(file.text, "queries.*"):
        if isinstance(query.get("ratings"), dict):
            ratings = [{"doc_id": doc_id, "rating": rating} for doc_id, rating in query["ratings"].items()]
        else:
            ratings = objects.members(query, "ratings", number)
        named = {
            "query": query.get("query_text", query.get("query")),
            "context": query.get("information_need"),
        }
        for rating in ratings or [{}]:
            answer = {name: rating.get(name) for name in ("doc_id", "rating", "user_email")}
            yield number, size // max(len(ratings), 1), named | answer
