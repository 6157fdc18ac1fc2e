"""JSON Lines, and the values at a path in any JSON, one at a time.

A path is keys joined by points, with `*` for each item of a list: `hits.hits.*`.
"""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any

import ijson

from . import headers, limits, objects
from .mapping import Mapping
from .problems import BadFile, Remedy, listed, quote
from .records import Table
from .text import Text, too_long

# The members under which an object may hold its rows.
_WRAPPERS = (
    *("rows", "data", "items", "records", "results"),
    *("queries", "documents", "candidates", "grades", "preferences", "judgments"),
)
_VALUES_IN_A_GLANCE = 10_000
_OPENED = {"start_map": "", "start_array": "*"}
_CLOSED = ("end_map", "end_array")
Row = tuple[int, int, Any]
Events = Iterator[tuple[str, Any]]


def read_lines(name: str, text: Text) -> Table:
    rows = (
        (number, len(line), objects.parse_json(line, number))
        for first, block in text.blocks()
        for number, line in enumerate(block.split("\n"), first)
        if line and not line.isspace()
    )
    return Table(name, "jsonl", objects.frames(rows), text.fraction_read)


def read_document(name: str, text: Text, path: str, mapping: Mapping) -> Table:
    rows = items(text, path, alone=not mapping.unfold)
    return Table(name, "json", objects.frames(rows), text.fraction_read, unit="row")


def first_paths(text: Text) -> set[str]:
    """The paths near the start of a file. A list adds `name.*`, and a list of objects `name.*.` as well."""
    paths = set()
    with suppress(BadFile):
        for keys, event, _ in islice(_walk(_events(_Feed(text)), None), _VALUES_IN_A_GLANCE):
            paths.add(".".join(keys))
            if event in _OPENED:
                paths.add(".".join([*keys, _OPENED[event]]))
    return paths


def path_of_rows(paths: set[str], mapping: Mapping) -> str:
    """An object that names a query is a row itself, or its list would lose the query."""
    if "*" in paths:
        return "*"
    is_row = headers.claimants(list(paths), "query") or headers.claimants(list(paths), "query_id")
    wrappers = [] if is_row else [*mapping.unfold[:1], *_WRAPPERS]
    return next((f"{name}.*" for name in wrappers if f"{name}.*." in paths), "")


def items(text: Text, path: str, *, limit: int = 0, alone: bool = False) -> Iterator[Row]:
    """(number, size, value) for each value at a path. If `alone`, a second list of rows is refused."""
    feed, wanted, number = _Feed(text, limit), path.split(".") if path else [], 0
    events = _events(feed)
    for keys, event, value in _walk(events, wanted):
        if keys == wanted:
            number += 1
            value = _whole_value(event, value, events, number)
            yield number, feed.take_size(), value
        elif alone and keys[1:] == ["*"] and event == "start_map":
            lists = sorted([wanted[0], keys[0]])
            remedies = [Remedy(f"Read {quote(name)} alone", {"unfold": [name]}) for name in lists]
            raise BadFile(f"The file holds more than one list of rows: {listed(lists)}.", remedies=remedies)
        else:
            feed.take_size()


def objects_at(text: Text, path: str, *, limit: int = 0) -> Iterator[Row]:
    for number, size, value in items(text, path, limit=limit):
        if not isinstance(value, dict):
            raise BadFile(f"This must be an object, and it is {quote(value)}.", line=number)
        yield number, size, value


def _walk(events: Events, wanted: list[str] | None) -> Iterator[tuple[list[str], str, Any]]:
    """The first event of each value, with its keys. The caller reads the rest of a wanted value."""
    keys: list[str] = []
    for event, value in events:
        if event == "map_key":
            keys[-1] = value
        elif event in _CLOSED:
            keys.pop()
        else:
            yield keys, event, value
            if event in _OPENED and keys != wanted:
                keys.append(_OPENED[event])
                if len(keys) > limits.NESTING:
                    raise objects.too_deep(1)


def _whole_value(event: str, value: Any, events: Events, number: int) -> Any:
    holder: list[Any] = []
    stack, name = [holder], ""
    while True:
        if event == "map_key":
            name = value
        elif event in _CLOSED:
            stack.pop()
        elif event in _OPENED:
            _add(stack[-1], name, value := {} if event == "start_map" else [])
            stack.append(value)
            if len(stack) > limits.NESTING:
                raise objects.too_deep(number)
        else:
            _add(stack[-1], name, float(value) if isinstance(value, Decimal) else value)
        if len(stack) == 1:
            return holder[0]
        event, value = next(events)


def _add(parent: Any, name: str, value: Any) -> None:
    if isinstance(parent, dict):
        parent[name] = value
    else:
        parent.append(value)


class _Feed:
    """Gives ijson a line at a time, so that a syntax error has a line number."""

    def __init__(self, text: Text, limit: int = 0) -> None:
        self.text = text
        self._limit = limit or limits.RECORD_CHARACTERS
        self.line = 1
        self._size = 0

    def read(self, size: int) -> bytes:
        if size == 0:
            return b""
        self.line = self.text.lines_read + 1
        piece = self.text.line(size)
        self._size += len(piece)
        if self._size > self._limit:
            raise _by_line(too_long(self.line, self._limit))
        return piece.encode()

    def take_size(self) -> int:
        size, self._size = self._size, 0
        return size


def _events(feed: _Feed) -> Events:
    try:
        yield from ijson.basic_parse(feed, multiple_values=True)
    except BadFile as problem:
        raise _by_line(problem) from None
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        cause = f"This is not valid JSON: {detail.splitlines()[0].rstrip('.')}."
        raise _by_line(BadFile(cause, line=feed.line)) from None


def _by_line(problem: BadFile) -> BadFile:
    problem.unit = "line"
    return problem
