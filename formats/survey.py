"""A look at a table's rows before any is imported, so that nothing is decided by which come first."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from . import cells, headers
from .lookup import Keys, keys_of
from .problems import BadFile
from .records import LINE, no_rows, rows_a_batch

# Rows beyond this much are still checked cell by cell, but no longer decide what a column is.
SURVEYED_BYTES = 128 * 2**20
GROUP = "\0group"
_BYTES_A_CELL = 16


class Survey:
    """Reads ahead, to a scratch folder, and gives the frames back in `frames`.

    Its samples are picked by a hash of their cells, and hold every cell as text.
    """

    def __init__(self, frames: Iterator[pl.DataFrame], *, whole: bool) -> None:
        self.first = no_rows()
        self.rows = 0
        self.is_whole = False
        self.dtypes: dict[str, set[pl.DataType]] = {}
        self.problem: BadFile | None = None
        self._rest = frames
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._later: list[tuple[Path, list[str]]] = []
        self._repeats: dict[tuple[str, ...], pl.DataFrame] = {}
        try:
            self._read_ahead(SURVEYED_BYTES if whole else 0)
        except BadFile as problem:
            self.problem = problem
        self.headers = list(self.dtypes)
        named = [
            name for role in ("query_id", "query", "doc_id") for name in headers.claimants(self.headers, role)
        ]
        self.sample = self._groups(sorted({*named, *sorted(self.headers)[:3]}), least=1)

    def _read_ahead(self, room: int) -> None:
        for frame in self._rest:
            for column in frame.drop(LINE):
                dtypes = self.dtypes.setdefault(column.name, set())
                if column.null_count() < len(column):
                    dtypes.add(column.dtype)
            self.rows += len(frame)
            if self.first.is_empty():
                self.first = frame
            elif len(frame):
                self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="tiebreak-")
                path = Path(self._scratch.name) / str(len(self._later))
                frame.write_ipc(path)
                self._later.append((path, frame.columns))
            room -= int(frame.estimated_size()) + _BYTES_A_CELL * frame.width * frame.height
            if room < 0 < len(self.first):
                return
        self.is_whole = True

    def frames(self) -> Iterator[pl.DataFrame]:
        yield from self._surveyed()
        self.close()
        yield from self._rest

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def column(self, header: str) -> Iterator[pl.Series]:
        return (frame[header] for frame in self._surveyed([header]) if header in frame.columns)

    def is_filled(self, header: str) -> bool:
        return bool(self.dtypes[header])

    def repeats(self, within: Sequence[str]) -> pl.DataFrame:
        """A sample of the rows that agree with another in these columns, and so have the same `GROUP`."""
        if (names := tuple(sorted(within))) not in self._repeats:
            self._repeats[names] = self._groups(names, least=2)
        return self._repeats[names]

    def varies(self, header: str, within: Sequence[str]) -> bool:
        if (rows := self.repeats(within)).is_empty():
            return False
        if within:
            rows = rows.filter(pl.any_horizontal(rows[name].is_not_null() for name in within))
        rows = rows.select(GROUP, header).drop_nulls()
        return rows.n_unique() > rows[GROUP].n_unique()

    def _surveyed(self, only: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        yield self.first
        for path, names in self._later:
            yield pl.read_ipc(path, columns=[name for name in names if only is None or name in (LINE, *only)])

    def _groups(self, within: Sequence[str], least: int) -> pl.DataFrame:
        keys = [_keys(frame, within) for frame in self._surveyed(within)]
        groups, sizes = np.unique(np.concatenate(keys), return_counts=True)
        groups, sizes = groups[sizes >= least], sizes[sizes >= least]
        room = rows_a_batch(len(self.headers))
        chosen = groups[np.cumsum(sizes) - sizes < room]
        parts = [no_rows(self.headers).with_columns(pl.lit(0, pl.UInt64).alias(GROUP)).drop(LINE)]
        if len(chosen):
            keyed = zip(self._surveyed(), keys, strict=True)
            picked = (
                frame.with_columns(pl.Series(GROUP, key)).filter(np.isin(key, chosen)) for frame, key in keyed
            )
            parts += [_as_text(pl.concat(alike)) for _, alike in groupby(picked, lambda frame: frame.schema)]
        return pl.concat(parts, how="diagonal").sort(GROUP).head(2 * room)


def _keys(frame: pl.DataFrame, within: Sequence[str]) -> Keys:
    blank = pl.repeat(None, len(frame), dtype=pl.String, eager=True)
    columns = [cells.text(frame[name]) if name in frame.columns else blank for name in within] or [blank]
    return keys_of(pl.DataFrame({str(place): column for place, column in enumerate(columns)}))


def _as_text(rows: pl.DataFrame) -> pl.DataFrame:
    others = [cells.text(column) for column in rows.drop(LINE, GROUP) if column.dtype != pl.String]
    texts = [cells.trimmed(pl.col(name)) for name, dtype in rows.schema.items() if dtype == pl.String]
    return rows.with_columns(*texts, *others).drop(LINE)
