"""Rows as CSV or JSON Lines, a batch at a time."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson
from defusedcsv import csv

FORMATS = ("csv", "jsonl")
Batch = Iterable[Sequence[Any]]


def write_table(columns: Sequence[str], batches: Iterable[Batch], format: str) -> Iterator[bytes]:
    if format == "jsonl":
        for rows in batches:
            yield b"".join([json_line(dict(zip(columns, row, strict=True))) for row in rows])
        return
    # The header waits for the first batch, so that a refusal comes before any output.
    header = csv_lines([columns])
    for rows in batches:
        yield header + csv_lines(rows)
        header = b""
    yield header


def json_line(record: dict[str, Any]) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)


def csv_lines(rows: Batch) -> bytes:
    """Text that a spreadsheet would take for a formula gets an apostrophe, which importing removes."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
