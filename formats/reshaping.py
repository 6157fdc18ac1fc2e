"""What the user asked to be done to a table's rows: lists unfolded, and only some rows kept."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from . import cells, headers, objects
from .answers import fold
from .mapping import Mapping
from .problems import BadFile, listed, quote
from .records import LINE, Table

# Marks a row's own column, where its list has one of the same name.
OUTER = "outer."


def reshaped(table: Table, mapping: Mapping) -> Iterator[pl.DataFrame]:
    frames = table.frames
    for name in mapping.unfold:
        frames = _unfolded(frames, name)
    for name, value in mapping.keep.items():
        frames = _kept(table, frames, name, value)
    return frames


def _unfolded(frames: Iterator[pl.DataFrame], name: str) -> Iterator[pl.DataFrame]:
    """A row with an empty list stays, as a row with nothing in the list's columns."""
    for frame in frames:
        header = next(iter(headers.mapped(frame.columns, {name: name})), None)
        if header and frame[header].dtype == pl.Binary:
            yield from objects.frames(_records(frame, header))
        elif header and isinstance(frame[header].dtype, pl.List):
            yield frame.explode(header, empty_as_null=True)
        else:
            yield frame


def _records(frame: pl.DataFrame, header: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    lists = [json.loads(cell or "[{}]") for cell in frame[header]]
    # The records of `positive_passages` and `negative_passages` have the same names, and are two sides.
    if (side := re.split(r"[\W_]", header.lower())[0]) in chain(*headers.OUTCOMES):
        lists = [[_of_side(item, side) for item in items] for items in lists]
    inner = {
        headers.key(name) for items in lists for item in items if isinstance(item, dict) for name in item
    }
    # Whether a row's `id` is that of its query or of its document, nobody can tell.
    clashing = {name: OUTER + name for name in frame.columns if headers.key(name) in inner | {"id"}}
    outer = frame.drop(header, LINE).rename(clashing, strict=False)
    rows = outer.iter_rows(named=True) if outer.width else [{}] * len(frame)
    for line, row, items in zip(frame[LINE], rows, lists, strict=True):
        row = {name: json.loads(cell) if isinstance(cell, bytes) else cell for name, cell in row.items()}
        for item in items:
            yield line, len(repr(item)), row | (item if isinstance(item, dict) else {header: item})


def _of_side(item: Any, side: str) -> Any:
    return {f"{side}_{name}": value for name, value in item.items()} if isinstance(item, dict) else item


def _kept(table: Table, frames: Iterator[pl.DataFrame], name: str, value: str) -> Iterator[pl.DataFrame]:
    header, kept, others = None, 0, set[str]()
    for frame in frames:
        header = header or next(iter(headers.mapped(frame.columns, {name: name})), None)
        if header:
            blank = pl.repeat(None, len(frame), dtype=pl.String, eager=True)
            written = cells.text(frame.get_column(header, default=blank))
            distinct = written.drop_nulls().unique().sort()
            others = set(sorted(others.union(distinct.head(20)))[:20])
            wanted = written.is_in([cell for cell in distinct if fold(cell) == fold(value)]).fill_null(False)
            table.left_out[f"{quote(header)} is not {quote(value)}"] += int((~wanted).sum())
            frame = frame.filter(wanted)
            kept += len(frame)
        yield frame
    if header and not kept:
        raise BadFile(
            f"No row has the value {quote(value)}. There are {listed(sorted(others))}.", column=header
        )
