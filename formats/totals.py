"""A row of totals under a sheet would be read as one more query or document, so it stops the import."""

import re
from collections.abc import Iterator

import polars as pl

from . import cells
from .problems import BadFile, quote
from .records import LINE, Table
from .top_rows import NUMBER

# With a capital, as spreadsheets write it. In lower case it is more likely someone's query.
_LABEL = re.compile(r"(?=[A-Z])(?i:(grand )?totals?|sum):?")
_SHEETS = ("csv", "xlsx")


def refusing_totals(table: Table, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The frames as they are. They must have no blank rows."""
    last_rows: list[pl.DataFrame] = []
    for frame in frames:
        last_rows = [*last_rows, *frame.tail(2).iter_slices(1)][-2:]
        yield frame
    if table.format in _SHEETS and len(last_rows) == 2 and (label := _label_of_totals(*last_rows)):
        cause = f"The last row, {quote(label)}, looks like totals. Delete it, or move it up if it is data."
        raise BadFile(cause, line=last_rows[1][LINE].item())


def _label_of_totals(above: pl.DataFrame, row: pl.DataFrame) -> str | None:
    """Such a row has a label and then only figures. A label that the row above has too is a query's name."""
    filled = ((column.name, cell) for column in row.drop(LINE) if (cell := cells.text(column).item()))
    header, label = next(filled, ("", ""))
    if not _LABEL.fullmatch(label) or (header in above.columns and cells.text(above[header]).item() == label):
        return None
    others = [cell for _, cell in filled]
    return label if others and all(map(_is_figure, others)) else None


def _is_figure(cell: str) -> bool:
    """Also one that is written with a currency's sign or as a percentage."""
    return bool(NUMBER.fullmatch(cell)) or not any(map(str.isalpha, cell))
