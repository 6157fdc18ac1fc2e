"""JSON Lines, and the rows of a JSON array, one at a time."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import ijson

from . import limits, objects
from .problems import BadFile
from .records import Table
from .text import Text, too_long

# The members under which an object may hold its rows.
WRAPPERS = {
    *("rows", "data", "items", "records", "results", "query_doc_pairs"),
    *("queries", "documents", "candidates", "grades", "preferences", "judgments"),
}
Row = tuple[int, int, Any]


def read_lines(name: str, text: Text) -> Table:
    rows = (
        (number, len(line), objects.parse_json(line, number))
        for first, block in text.blocks()
        for number, line in enumerate(block.split("\n"), first)
        if line and not line.isspace()
    )
    return Table(name, "jsonl", objects.frames(rows), text.fraction_read)


def read_array(name: str, text: Text) -> Table:
    return Table(name, "json", objects.frames(array_rows(text)), text.fraction_read, unit="row")


def array_rows(text: Text) -> Iterator[Row]:
    """(row number, size, row) for an array, perhaps inside an object. Any other object is one row."""
    feed = _Feed(text)
    stack: list[Any] = []
    name = ""
    rows: Any = None
    number = 0
    for event, value in _events(feed):
        if event == "map_key":
            name = value
            continue
        if event in ("start_map", "start_array"):
            value = {} if event == "start_map" else []
            if event == "start_array" and (not stack or (len(stack) == 1 and _wraps(stack[0], name))):
                if rows is not None:
                    raise BadFile(
                        "The file holds more than one list of rows. Import each as a file of its own."
                    )
                rows = value
            elif stack and stack[-1] is not rows:
                _add(stack[-1], name, value)
            stack.append(value)
            if len(stack) > limits.NESTING:
                raise objects.too_deep(number + 1)
            continue
        if event in ("end_map", "end_array"):
            value = stack.pop()
        elif stack and stack[-1] is not rows:
            _add(stack[-1], name, float(value) if isinstance(value, Decimal) else value)
        if (stack[-1] is rows) if stack else rows is None:
            number += 1
            yield number, feed.take_size(), value


def _wraps(parent: Any, name: str) -> bool:
    return isinstance(parent, dict) and name in WRAPPERS


def _add(parent: Any, name: str, value: Any) -> None:
    if isinstance(parent, dict):
        parent[name] = value
    else:
        parent.append(value)


class _Feed:
    """Gives ijson a line at a time, so that a syntax error has a line number."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self.line = 1
        self._size = 0

    def read(self, size: int) -> bytes:
        if size == 0:
            return b""
        self.line = self.text.lines_read + 1
        piece = self.text.line(size)
        self._size += len(piece)
        if self._size > limits.RECORD_CHARACTERS:
            raise _by_line(too_long(self.line))
        return piece.encode()

    def take_size(self) -> int:
        size, self._size = self._size, 0
        return size


def _events(feed: _Feed) -> Iterator[tuple[str, Any]]:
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
