"""CSV and TSV, whatever the separator, and with a title above the header."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain

import polars as pl

from . import header_doubts, limits, top_rows
from .mapping import Mapping
from .problems import BadFile
from .records import LINE, Table, gathered, no_rows, rows_a_batch
from .text import Text, too_long

# The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARD = r"^'[@+\-=|%]"

csv.field_size_limit(limits.RECORD_CHARACTERS)


def read(name: str, text: Text, mapping: Mapping) -> Table:
    lines = [text.line() for _ in range(top_rows.needed(mapping))]
    separator = top_rows.separator(lines, mapping)
    table = Table(name, "csv", iter(()), text.fraction_read, point_may_group=separator == ";")
    table.top_rows = top_rows.split(lines, separator)
    table.header_row = top_rows.header_row(table.top_rows, mapping)
    table.doubt = header_doubts.doubt(table.top_rows, table.header_row, mapping)
    text.rewind()
    table.frames = gathered(_frames(table, text, separator, table.header_row))
    return table


def _frames(table: Table, text: Text, separator: str, header_row: int) -> Iterator[pl.DataFrame]:
    if header_row:
        for _ in range(header_row - 1):
            text.line()
        _, cells = next(_records(header_row, text.line(), text, separator, 0), (0, []))
        names = top_rows.name_columns(cells, header_row)
    else:
        names = top_rows.number_columns(table.top_rows)
    yield no_rows(names)
    for first, block in text.blocks():
        last_line = text.lines_read
        frame = _parse_regular(range(first, last_line + 1), block, separator, names)
        if frame is None:
            frame = _parse_any(first, block, text, separator, names, table.has_short_rows)
        if ("'" in block and re.search(_GUARD[1:], block)) or text.lines_read > last_line:
            frame = pl.DataFrame([_unguarded(cells) for cells in frame])
        yield from frame.iter_slices(rows_a_batch(len(names)))


def _unguarded(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String or not (guarded := cells.str.contains(_GUARD)).any():
        return cells
    return cells.str.slice(1).str.replace_all("\\|", "|", literal=True).zip_with(guarded, cells)


def _parse_regular(lines: range, block: str, separator: str, names: list[str]) -> pl.DataFrame | None:
    """The quick way, for a block in which every line is one whole, strictly quoted record."""
    if len(names) < 2 or separator == " ":
        return None
    if '"' in block:
        mark = re.escape(separator) if separator != "\t" else r"\t"
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        if not _lines(block).str.contains(f"^{cell}(?:{mark}{cell})*$").all():
            return None
    schema = {f"c{index}": pl.String for index in range(len(names))}
    try:
        frame = pl.read_csv(block.encode(), separator=separator, has_header=False, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if len(frame) != len(lines):
        return None
    # polars fails on a row that is too long, and fills up one that is too short.
    if frame.to_series(-1).has_nulls():
        separators = _lines(block).str.replace_all('"[^"]*"', "").str.count_matches(separator, literal=True)
        if (separators != len(names) - 1).any():
            return None
    frame.columns = names
    return frame.with_columns(pl.int_range(lines.start, lines.stop).alias(LINE))


def _lines(block: str) -> pl.Series:
    return pl.Series(block[:-1].split("\n"))


def _parse_any(
    first: int, block: str, text: Text, separator: str, names: list[str], may_be_short: bool
) -> pl.DataFrame:
    """The thorough way: line breaks in cells, blank lines, stray quotes, and the line of any fault."""
    width = len(names)
    named = max(
        (index + 1 for index, name in enumerate(names) if not name.startswith("Unnamed: ")), default=0
    )
    numbers, rows = [], []
    for line, row in _records(first, block, text, separator, width):
        if len(row) != width:
            if not "".join(row).strip():
                continue
            if (len(row) < named and not may_be_short) or "".join(row[width:]).strip():
                raise BadFile(
                    f"This row has {len(row)} cells, and the header has {width}. "
                    "A cell that holds the separator must be in double quotes.",
                    line=line,
                )
            row = (row + [""] * width)[:width]
        numbers.append(line)
        rows.append(row)
    columns = zip(names, zip(*rows, strict=True) if rows else [()] * width, strict=True)
    series = [pl.Series(name, cells, pl.String).replace("", None) for name, cells in columns]
    return pl.DataFrame([*series, pl.Series(LINE, numbers, pl.Int64)])


def _records(
    first: int, block: str, text: Text, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """The records that start in a block, each with its line. The last may run on past the block's end.

    Many tools write TSV with no quoting, so there a quote is plain text unless it makes a proper cell.
    """
    end = first + block.count("\n") + (bool(block) and not block.endswith("\n"))
    lines = chain(io.StringIO(block), iter(text.line, ""))
    record: list[str] = []
    put_back: list[str] = []
    start, length = first, 0

    def next_line() -> str:
        nonlocal length
        line = put_back.pop() if put_back else next(lines, "")
        if separator == "\t" and len(record) == 1 and record[0].count("\t") == line.count("\t") == width - 1:
            put_back.append(line)
            raise csv.Error("Both lines are whole rows, so the open quote is text.")
        if (length := length + len(line)) > limits.RECORD_CHARACTERS:
            raise too_long(start)
        record.extend(filter(None, [line]))
        return line

    reader = csv.reader(iter(next_line, ""), delimiter=separator, skipinitialspace=True, strict=True)
    while start < end or put_back:
        try:
            yield start, next(reader)
        except csv.Error:
            if separator != "\t" or len(record) > 1:
                cause = "A double quote opens a cell here and does not close it where the cell ends."
                raise BadFile(f'{cause} Inside a quoted cell, write a quote as "".', line=start) from None
            yield start, record[0].rstrip("\n").split("\t")
        start, length = start + len(record), 0
        record.clear()
