"""Excel workbooks: a table for each visible sheet."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from . import header_doubts, headers, limits, objects, top_rows
from .mapping import Mapping
from .problems import BadFile
from .records import LINE, Table, no_rows, rows_a_batch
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
    tables = [_table(f"{source.name} ({sheet.name})", sheet, mapping) for sheet in sheets]
    scores = [_known_headers(table, mapping.of(table.name)) for table in tables]
    chosen = [index for index, score in enumerate(scores) if score >= 2] or [scores.index(max(scores))]
    for index in sorted(set(range(len(sheets))) - set(chosen)):
        note = f'The sheet "{sheets[index].name}" has no known headers, and was not read.'
        tables[chosen[0]].notes.append(note)
    return [tables[index] for index in chosen] if len(sheets) > 1 else [replace(tables[0], name=source.name)]


def _table(name: str, sheet: CalamineSheet, mapping: Mapping) -> Table:
    said = mapping.of(name)
    top = [[_text(cell) for cell in row] for row in islice(sheet.iter_rows(), top_rows.needed(said))]
    header_row = top_rows.header_row(top, said)
    doubt = header_doubts.doubt(top, header_row, said)
    header_row = min(header_row, len(top))
    frames = _frames(sheet, top, header_row)
    return Table(name, "xlsx", frames, unit="row", top_rows=top, header_row=header_row, doubt=doubt)


def _known_headers(table: Table, mapping: Mapping) -> int:
    if not table.header_row:
        return len(mapping.columns)
    return headers.recognised(table.top_rows[table.header_row - 1], mapping)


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


def _frames(sheet: CalamineSheet, top: list[list[str]], header_row: int) -> Iterator[pl.DataFrame]:
    names = (
        top_rows.name_columns(top[header_row - 1], header_row) if header_row else top_rows.number_columns(top)
    )
    yield no_rows(names)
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
