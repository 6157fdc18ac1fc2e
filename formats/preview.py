"""A few rows of a table, to show beside its mapping. They are stored, so they must not tell who searched."""

import re
from typing import Any

import polars as pl

from . import cells
from .records import LINE, Table

_ROWS, _MOST_ROWS, _COLUMNS, _CHARACTERS = 5, 35, 20, 80
LEFT_OUT = "(left out)"
_PERSON = "visitor|user|customer|client|shopper|member|account|session|cookie|device|browser|anon(ymous)?"
_ID = "(pseudo.?)?(u?u?id|key|hash|token|name|agent|no|number)"
_NAMES_A_VISITOR = re.compile(
    rf"({_PERSON}|distinct)[ _.-]?{_ID}(?![a-z])|(?<![a-z])({_PERSON})(?![\w -])"
    r"|(?<![a-z])(uid|ip|e-?mail)([ _-]?addr(ess)?)?(?![a-z])|(client|user|remote).?(ip|addr)"
)
_ADDRESS = re.compile(r"\b\d{1,3}(\.\d{1,3}){3}\b|\b([\da-f]{1,4}::?){3,7}[\da-f]{1,4}\b|\w@[\w-]+\.\w")


def first_rows(table: Table, first_frame: pl.DataFrame) -> list[list[str]]:
    """A sheet's rows as they are written. Other tables have their headers for a first row."""
    rows = table.top_rows
    if not rows and first_frame.width > 1:
        frame = first_frame.drop(LINE).head(_ROWS)[:, :_COLUMNS]
        rows = [frame.columns, *map(list, zip(*map(cells.text, frame), strict=True))]
    shown = rows[: min((table.header_row or 1) + _ROWS, _MOST_ROWS)]
    return [[(cell or "")[:_CHARACTERS].replace("\0", "") for cell in row[:_COLUMNS]] for row in shown]


def without_visitors(described: dict[str, Any]) -> dict[str, Any]:
    """In a log, any cell that is not counted may tell who searched. Any other table may be a misread log."""
    is_log, columns = described["kind"] == "clicks", []
    for column in described["columns"]:
        is_uncounted = is_log and column["role"] in ("ignore", "search_id", "action")
        examples = [] if is_uncounted or _names_a_visitor(column["header"]) else column["examples"]
        columns.append(column | {"examples": [_unless_an_address(cell) for cell in examples]})
    rows: list[list[str]] = []
    private: set[int] = set()
    for number, row in enumerate([] if is_log else described["first_rows"], 1):
        rows.append(
            [
                LEFT_OUT if cell and place in private else _unless_an_address(cell)
                for place, cell in enumerate(row)
            ]
        )
        # A title above the header has one cell.
        if number == (header_row := described["header_row"] or 1) or (number < header_row and any(row[1:])):
            private.update(place for place, cell in enumerate(row) if _names_a_visitor(cell))
    return described | {"columns": columns, "first_rows": rows}


def _names_a_visitor(header: str) -> bool:
    return bool(_NAMES_A_VISITOR.search(header.lower()))


def _unless_an_address(cell: str) -> str:
    return LEFT_OUT if _ADDRESS.search(cell.lower()) else cell
