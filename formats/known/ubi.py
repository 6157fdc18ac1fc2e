"""User Behavior Insights: queries and events as JSON Lines, perhaps as a bulk request or a search response.

Its `query_id` names one search. A query's record may list the hits, an `impression` says that one was shown,
and later events say what was done with it. Nothing else of a record is read.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from .. import objects
from ..clicks import Action
from ..json_rows import Row, objects_at
from ..mapping import plain
from ..problems import BadFile
from ..records import BATCH_ROWS, LINE, Table
from .signatures import TextFile

_ACTIONS = {
    "impression": Action.NONE,
    **dict.fromkeys(["click", "itemclick", "productclick", "resultclick", "clickthrough"], Action.CLICK),
    "addtocart": Action.CART,
    "purchase": Action.PURCHASE,
}
_COLUMNS = {
    "query_id": ("search_id", pl.String),
    "user_query": ("query", pl.String),
    "object_id": ("doc_id", pl.String),
    "query_response_hit_ids": ("position", pl.Int32),
    "ordinal": ("ordinal", pl.Int32),
    "action_name": ("action", pl.Int8),
}
# Where records may stand: in a search response, in a list, or one after another.
_PLACES = ("hits.hits.*._source", "*", "_source", "")
_OF_A_QUERY = ("query_response_hit_ids", "query_response_id", "query_attributes", "client_id")
_DEEPEST = 2**30


def matches(file: TextFile) -> bool:
    return _place(file.paths) is not None


def read(file: TextFile) -> list[Table]:
    roles = {name: role for name, (role, _) in _COLUMNS.items()}
    table = file.table("ubi", iter(()), roles=roles, kind="clicks", ignores_the_rest=True, may_be_empty=True)
    table.frames = _frames(row for line, _, record in _records(file) for row in _rows(line, record, table))
    return [table]


def _place(paths: set[str]) -> str | None:
    for place in _PLACES:
        names = {path.removeprefix(f"{place}.") for path in paths if path.startswith(place)}
        is_query = {"query_id", "user_query"} <= names and names.intersection(_OF_A_QUERY)
        # A flat log may have a visitor's id and the same names too.
        if {"action_name", "event_attributes"} <= names or (is_query and "clicked" not in names):
            return place
    return None


def _records(file: TextFile) -> Iterator[Row]:
    place = _place(file.paths) or ""
    if "*" in place or not file.lines[0].endswith("}"):
        yield from objects_at(file.text, place)
        return
    for first, block in file.text.blocks():
        for number, line in enumerate(block.split("\n"), first):
            if line and not line.isspace():
                if not isinstance(record := objects.parse_json(line, number), dict):
                    raise BadFile("Each line must be an object: a query or an event.", line=number)
                yield number, len(line), _member(record, place) if place else record


def _rows(line: int, record: dict[str, Any], table: Table) -> Iterator[tuple[Any, ...]]:
    search, query = _text(record.get("query_id")), _text(record.get("user_query"))
    if "action_name" in record:
        attributes = _member(record, "event_attributes")
        document = _text(_member(attributes, "object").get("object_id"))
        action, ordinal = _ACTIONS.get(plain(str(record["action_name"]))), _ordinal(attributes)
        if action is None:
            table.left_out["they are no impression, click, add_to_cart or purchase"] += 1
        elif not (search and document) or (action == Action.NONE and ordinal is None):
            table.left_out["they name no search, document or position"] += 1
        else:
            yield line, search, query, document, None, None if action else ordinal, int(action)
    elif search:
        hits = record.get("query_response_hit_ids") or [None]
        if not isinstance(hits, list):
            raise BadFile("This must be a list of ids.", line=line, column="query_response_hit_ids")
        for position, hit in enumerate(hits, 1):
            yield line, search, query, _text(hit), position, None, int(Action.NONE)
    elif query:
        table.left_out["they name no search, document or position"] += 1


def _member(record: dict[str, Any], name: str) -> dict[str, Any]:
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str | None:
    return str(value).strip() or None if isinstance(value, str | int) else None


def _ordinal(attributes: dict[str, Any]) -> int | None:
    ordinal = _member(attributes, "position").get("ordinal")
    # Some versions of the schema wrap the number.
    written = str(ordinal.get("index") if isinstance(ordinal, dict) else ordinal).removesuffix(".0")
    return min(int(written[:12]), _DEEPEST) if written.isdecimal() else None


def _frames(rows: Iterator[tuple[Any, ...]]) -> Iterator[pl.DataFrame]:
    schema = {LINE: pl.Int64, **{name: dtype for name, (_, dtype) in _COLUMNS.items()}}
    yield pl.DataFrame(schema=schema)
    while batch := list(islice(rows, BATCH_ROWS)):
        yield pl.DataFrame(batch, schema, orient="row")
