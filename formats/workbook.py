"""Excel workbooks: a table for each visible sheet."""

import re
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from . import headers, limits, objects
from .mapping import Mapping
from .problems import BadFile
from .records import LINE, Table, rows_a_batch
from .unpacking import DAMAGED, UNREADABLE, Source, megabytes

_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]{0,200}?\br=["\']([A-Za-z]{1,7})(\d{1,12})["\'][^>/]{0,200}>')


def read(source: Source, mapping: Mapping) -> list[Table]:
    """Sheets of notes beside the data are passed over, and named in a note."""
    try:
        _check_size(source)
        with source.path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = [
            sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        ]
        sheets = [
            sheet
            for name in names
            if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).start is not None
        ]
    except (CalamineError, OSError, *DAMAGED, *UNREADABLE) as error:
        raise BadFile(f"The workbook is damaged or locked ({error}).") from None
    if not sheets:
        raise BadFile("The workbook is empty.")
    tops = [[[_text(cell) for cell in row] for row in islice(sheet.iter_rows(), 30)] for sheet in sheets]
    places = [headers.header_row(top, mapping) for top in tops]
    scores = [headers.recognised(top[place], mapping) for top, place in zip(tops, places, strict=True)]
    chosen = [index for index, score in enumerate(scores) if score >= 2] or [scores.index(max(scores))]
    tables = []
    for index in chosen:
        name = source.name if len(chosen) == 1 else f"{source.name} ({sheets[index].name})"
        frames = _frames(sheets[index], tops[index][places[index]], places[index] + 1)
        tables.append(Table(name, "xlsx", frames, unit="row"))
    for index in set(range(len(sheets))) - set(chosen):
        tables[0].notes.append(f'The sheet "{sheets[index].name}" has no known headers, and was not read.')
    return tables


def _check_size(source: Source) -> None:
    """A sheet takes memory for its whole rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(source.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_UNPACKED_BYTES:
            limit = megabytes(limits.WORKBOOK_UNPACKED_BYTES)
            raise BadFile(f"The workbook unpacks to more than the limit of {limit}. Save it as CSV.")
        cells = 0
        for member in archive.infolist():
            with archive.open(member) as part:
                rows, columns, tail = 0, 0, b""
                while block := part.read(2**20):
                    found = _CELL.findall(tail + block)
                    rows = max([rows, *(int(row) for row in {row for _, row in found})])
                    columns = max([columns, *map(_column_number, {column for column, _ in found})])
                    tail = block[-500:]
            cells += rows * columns
    if cells > limits.WORKBOOK_CELLS:
        raise BadFile(
            f"The workbook spans more than the limit of {limits.WORKBOOK_CELLS:,} cells. Save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _frames(sheet: CalamineSheet, header: list[str], header_row: int) -> Iterator[pl.DataFrame]:
    names = headers.name_columns(header, header_row)
    yield pl.DataFrame(schema={LINE: pl.Int64, **dict.fromkeys(names, pl.String)})
    rows = islice(sheet.iter_rows(), header_row, None)
    first = header_row + 1
    while batch := list(islice(rows, rows_a_batch(len(names)))):
        lines = range(first, first + len(batch))
        columns = (
            objects.columns(name, [None if cell == "" else cell for cell in cells], lines)
            for name, cells in zip(names, zip(*batch, strict=True), strict=True)
        )
        yield pl.DataFrame([*chain.from_iterable(columns), pl.Series(LINE, lines, pl.Int64)])
        first += len(batch)
