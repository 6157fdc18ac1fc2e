"""Parquet, a few thousand rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from . import limits, objects, top_rows
from .problems import BadFile
from .records import LINE, Table, rows_a_batch
from .unpacking import Source

# Reading a slice decodes the pages around it too, so slices are several batches long.
_BATCHES_A_SLICE = 8


def read(source: Source) -> Table:
    with _readable():
        scan = pl.scan_parquet(source.path, glob=False, hive_partitioning=False, low_memory=True)
        schema = scan.collect_schema()
        total = scan.select(pl.len()).collect().item()
    names = top_rows.name_columns(schema.names(), 0)
    if total * len(names) > limits.UNPACKED_BYTES // 4:
        raise BadFile(f"The file holds more than the limit of {limits.UNPACKED_BYTES // 4:,} cells.")
    done = 0

    def frames() -> Iterator[pl.DataFrame]:
        nonlocal done
        step = rows_a_batch(len(names) + 100 * sum(dtype.is_nested() for dtype in schema.dtypes()))
        for start in range(0, max(total, 1), step * _BATCHES_A_SLICE):
            with _readable():
                rows = scan.slice(start, step * _BATCHES_A_SLICE).collect()
            rows.columns = names
            for part in rows.iter_slices(step) if total else [rows]:
                lines = range(done + 1, done + 1 + len(part))
                columns = [column for series in part for column in _cells(series, lines)]
                done += len(part)
                yield pl.DataFrame([*columns, pl.Series(LINE, lines, pl.Int64)])

    return Table(source.name, "parquet", frames(), lambda: done / max(total, 1), unit="row")


def _cells(series: pl.Series, lines: range) -> list[pl.Series]:
    if series.dtype.is_integer() or series.dtype.is_float() or series.dtype == pl.String:
        return [series]
    if series.dtype == pl.Binary:
        return []
    with _readable():
        return objects.columns(series.name, series.to_list(), lines)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise BadFile(f"The Parquet file is damaged ({str(error).partition(chr(10))[0]}).") from None
