"""A saved Elasticsearch or OpenSearch response: documents, or candidates if the user names the query."""

from collections.abc import Iterator
from typing import Any

from .. import objects
from ..json_rows import Row, objects_at
from ..records import Table
from .signatures import TextFile


def matches(file: TextFile) -> bool:
    return "hits.hits.*._id" in file.paths


def read(file: TextFile) -> list[Table]:
    table = file.table_of("elasticsearch", _rows(file), unit="hit")
    if not file.mapping.query:
        table.notes.append(
            "The response does not say its query. Name it to import the hits as ranked candidates."
        )
    return [table]


def _rows(file: TextFile) -> Iterator[Row]:
    for number, size, hit in objects_at(file.text, "hits.hits.*"):
        fetched = dict(objects.member(hit, "fields", number))
        features = {"score": hit.get("_score"), **_logged(fetched, number)}
        fields = objects.member(hit, "_source", number) or fetched
        ranked = {"rank": number, "features": features} if file.mapping.query else {}
        yield number, size, {"doc_id": hit.get("_id"), **ranked, "fields": fields}


def _logged(fetched: dict[str, Any], number: int) -> dict[str, Any]:
    """Takes out what the LTR plugin logs. A feature that did not match has no value, and scores as 0."""
    logs = objects.members(fetched, "_ltrlog", number)
    fetched.pop("_ltrlog", None)
    entries = (entry for log in logs for name in log for entry in objects.members(log, name, number))
    return {str(entry.get("name")): entry.get("value", 0) for entry in entries}
