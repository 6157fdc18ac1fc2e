"""CSV and TSV, whatever the separator, and with a title above the header."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain

import polars as pl

from . import headers, limits
from .mapping import Mapping
from .problems import BadFile
from .records import LINE, Table, gathered, rows_a_batch
from .text import Text, too_long

SEPARATORS = ",\t;|"
_TITLE_LINES = 30
# The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARD = r"^'[@+\-=|%]"

csv.field_size_limit(limits.RECORD_CHARACTERS)


def read(name: str, text: Text, mapping: Mapping) -> Table:
    lines = [text.line() for _ in range(_TITLE_LINES)]
    separator = max(SEPARATORS, key=lambda each: _fitness(lines, each, mapping))
    skipped = headers.header_row([_cells(line, separator) for line in lines], mapping)
    text.rewind()
    for _ in range(skipped):
        text.line()
    _, cells = next(_records(skipped + 1, text.line(), text, separator), (0, []))
    names = headers.name_columns(cells, skipped + 1)
    frames = gathered(_frames(text, separator, names))
    return Table(name, "csv", frames, text.fraction_read, point_may_group=separator == ";")


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])[: limits.COLUMNS + 1]


def _fitness(lines: list[str], separator: str, mapping: Mapping) -> tuple[int, int]:
    rows = [_cells(line, separator) for line in lines]
    header = rows[headers.header_row(rows, mapping)]
    return headers.recognised(header, mapping) if len(header) > 1 else 0, len(header)


def _frames(text: Text, separator: str, names: list[str]) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema={LINE: pl.Int64, **dict.fromkeys(names, pl.String)})
    for first, block in text.blocks():
        frame = _parse_regular(first, block, separator, names)
        if frame is None:
            frame = _parse_any(first, block, text, separator, names)
        if re.search(_GUARD[1:], block) or text.lines_read >= first + block.count("\n"):
            frame = pl.DataFrame([_unguarded(cells) for cells in frame])
        yield from frame.iter_slices(rows_a_batch(len(names)))


def _unguarded(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String or not (guarded := cells.str.contains(_GUARD)).any():
        return cells
    return cells.str.slice(1).str.replace_all("\\|", "|", literal=True).zip_with(guarded, cells)


def _parse_regular(first: int, block: str, separator: str, names: list[str]) -> pl.DataFrame | None:
    """The quick way, for a block in which every line is one whole, strictly quoted record."""
    lines, separators = block.count("\n"), block.count(separator)
    if '"' in block:
        records = pl.Series(block[:-1].split("\n"))
        mark = re.escape(separator) if separator != "\t" else r"\t"
        cell = f'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        if not records.str.contains(f"^{cell}(?:{mark}{cell})*$").all():
            return None
        separators = int(
            records.str.replace_all('"[^"]*"', "").str.count_matches(separator, literal=True).sum()
        )
    if len(names) < 2 or separators != lines * (len(names) - 1):
        return None
    schema = {f"c{index}": pl.String for index in range(len(names))}
    try:
        # It fails on a row that is too long, and with the right total there is no short row without one.
        frame = pl.read_csv(block.encode(), separator=separator, has_header=False, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if len(frame) != lines:
        return None
    frame.columns = names
    return frame.with_columns(pl.int_range(first, first + len(frame)).alias(LINE))


def _parse_any(first: int, block: str, text: Text, separator: str, names: list[str]) -> pl.DataFrame:
    """The thorough way: line breaks in cells, blank lines, stray quotes, and the line of any fault."""
    width = len(names)
    named = max(
        (index + 1 for index, name in enumerate(names) if not name.startswith("Unnamed: ")), default=0
    )
    numbers, rows = [], []
    for line, row in _records(first, block, text, separator):
        if len(row) != width:
            if not "".join(row).strip():
                continue
            if len(row) < named or "".join(row[width:]).strip():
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


def _records(first: int, block: str, text: Text, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The records that start in a block, each with its line. The last may run on past the block's end."""
    size = block.count("\n") + (bool(block) and not block.endswith("\n"))
    record: list[str] = []
    length = 0

    def lines() -> Iterator[str]:
        nonlocal length
        for line in chain(io.StringIO(block), iter(text.line, "")):
            record.append(line)
            length += len(line)
            if length > limits.RECORD_CHARACTERS:
                raise too_long(start)
            yield line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    while reader.line_num < size:
        start, length = first + reader.line_num, 0
        record.clear()
        try:
            yield start, next(reader)
        except csv.Error:
            # Many tools write TSV with no quoting, so there a quote may be plain text.
            if separator != "\t" or len(record) > 1:
                cause = "A double quote opens a cell here and does not close it where the cell ends."
                raise BadFile(f'{cause} Inside a quoted cell, write a quote as "".', line=start) from None
            yield start, record[0].rstrip("\n").split("\t")
