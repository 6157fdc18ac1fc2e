"""Rows as CSV or JSON Lines, a batch at a time."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson
from defusedcsv import csv

FORMATS = ("csv", "jsonl")
Batch = Iterable[Sequence[Any]]


def write_table(columns: Sequence[str], batches: Iterable[Batch], format: str) -> Iterator[bytes]:
    if format == "csv":
        return csv_table(columns, batches)
    return (b"".join([json_line(dict(zip(columns, row, strict=True))) for row in rows]) for rows in batches)


def csv_table(
    columns: Sequence[str], batches: Iterable[Batch], mark: bytes = codecs.BOM_UTF8
) -> Iterator[bytes]:
    """Excel reads a file as UTF-8 only if it starts with the byte order mark."""
    chunks = filter(None, map(csv_lines, batches))
    # The header waits for the first rows, so that a refusal comes before any output.
    yield mark + csv_lines([columns]) + next(chunks, b"")
    yield from chunks


def json_line(record: dict[str, Any]) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


def csv_lines(rows: Batch) -> bytes:
    """Text that a spreadsheet would take for a formula gets an apostrophe, which importing removes."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
