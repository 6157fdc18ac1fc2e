"""A few rows of a table, to show beside its mapping."""

import polars as pl

from . import cells
from .records import LINE, Table

_ROWS, _MOST_ROWS, _COLUMNS, _CHARACTERS = 5, 35, 20, 80


def first_rows(table: Table, first_frame: pl.DataFrame) -> list[list[str]]:
    """A sheet's rows as they are written. Other tables have their headers for a first row."""
    rows = table.top_rows
    if not rows and first_frame.width > 1:
        frame = first_frame.drop(LINE).head(_ROWS)[:, :_COLUMNS]
        rows = [frame.columns, *map(list, zip(*map(cells.text, frame), strict=True))]
    shown = rows[: min((table.header_row or 1) + _ROWS, _MOST_ROWS)]
    return [[(cell or "")[:_CHARACTERS].replace("\0", "") for cell in row[:_COLUMNS]] for row in shown]
