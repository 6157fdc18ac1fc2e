"""The body of a `_rank_eval` request to Elasticsearch or OpenSearch: searches, each with its ratings."""

from collections.abc import Iterator
from typing import Any

from .. import headers, objects
from ..json_rows import Row, objects_at
from ..records import Table
from .signatures import TextFile

_OF_ONE_FIELD = ("match", "match_phrase", "match_phrase_prefix", "match_bool_prefix")


def matches(file: TextFile) -> bool:
    return {"requests.*.id", "requests.*.ratings.*"} <= file.paths


def read(file: TextFile) -> list[Table]:
    return [file.table_of("rank-eval", _rows(file), unit="request", kind="grades")]


def _rows(file: TextFile) -> Iterator[Row]:
    for number, _, request in objects_at(file.text, "requests.*"):
        texts = set(_parameters(request.get("params")) or _searched_for(request.get("request")))
        named = {"query_id": request.get("id"), "query": texts.pop() if len(texts) == 1 else None}
        for rating in objects.members(request, "ratings", number) or [{}]:
            yield number, 0, named | {"doc_id": rating.get("_id"), "rating": rating.get("rating")}


def _parameters(params: Any) -> list[str]:
    """A template's parameter that is named like a query, or else all that are text."""
    texts = (
        {name: value for name, value in params.items() if isinstance(value, str)}
        if isinstance(params, dict)
        else {}
    )
    return [texts[name] for name in headers.claimants(list(texts), "query")[:1] or texts]


def _searched_for(clause: Any, parent: str = "") -> Iterator[str]:
    """The texts of a search's full-text clauses. A filter's text is not what somebody typed."""
    if isinstance(clause, list):
        for each in clause:
            yield from _searched_for(each)
    elif isinstance(clause, dict):
        for name, value in clause.items():
            if isinstance(value, str) and (name in ("query", "query_text") or parent in _OF_ONE_FIELD):
                yield value
            elif name not in ("filter", "must_not"):
                yield from _searched_for(value, name)
