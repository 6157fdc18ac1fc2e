"""Saved Solr responses: ranked candidates for the query that each echoes, or else documents."""

from collections.abc import Iterator
from typing import Any

from .. import limits, objects
from ..json_rows import Row, objects_at
from ..records import Table
from .signatures import TextFile


def matches(file: TextFile) -> bool:
    return {"response.numFound", "response.docs.*"} <= file.paths


def read(file: TextFile) -> list[Table]:
    return [file.table_of("solr", _rows(file), unit="document")]


def _rows(file: TextFile) -> Iterator[Row]:
    number = 0
    for place, _, whole in objects_at(file.text, "", limit=limits.WHOLE_CHARACTERS):
        response = objects.member(whole, "response", place)
        echoed = objects.member(objects.member(whole, "responseHeader", place), "params", place).get("q")
        query = file.mapping.query or (echoed if echoed not in ("*:*", "*") else None)
        start = response.get("start")
        for rank, document in enumerate(
            objects.members(response, "docs", place), start + 1 if isinstance(start, int) else 1
        ):
            number += 1
            features = {"score": document.pop("score", None), **_logged(document.pop("[features]", ""))}
            row = {"query": query, "rank": rank, "features": features} if query else {}
            if "id" in document:
                row["doc_id"] = document.pop("id")
            fields = {
                name: _single(value) for name, value in document.items() if not name.startswith(("_", "["))
            }
            yield number, len(repr(fields)), row | {"fields": fields}


def _logged(features: Any) -> dict[str, str]:
    """What Solr LTR logs: `bm25=1.5,recency=0.2`."""
    return dict(pair.split("=", 1) for pair in str(features).split(",") if "=" in pair)


def _single(value: Any) -> Any:
    """Without a schema, Solr makes every field a list."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value
