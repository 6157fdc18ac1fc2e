"""Storing an import's click logs. They add no query or candidate, so files may come in any order."""

import hashlib
import io
from collections.abc import Callable

import numpy as np
import polars as pl

from annotations.importing.splits import normalised
from annotations.importing.staging import Staging
from annotations.models import ClickBlock

ROWS_IN_HAND = 500_000


class ClickLogs:
    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._held: list[pl.DataFrame] = []
        self._searches: list[list[np.ndarray]] = [[] for _ in range(ClickBlock.PARTS)]
        self._held_rows = self._rows = self._checksum = 0

    def add(self, rows: pl.DataFrame) -> None:
        self._held.append(rows)
        self._held_rows += len(rows)
        if self._held_rows >= ROWS_IN_HAND:
            self._write()

    def finish(self) -> str | None:
        """Counts what is new. Gives a digest of the rows, unless there are none or they are here already."""
        self._write()
        if not self._rows:
            return None
        staging, digest = self._staging, f"{self._rows}-{self._checksum % 2**64:x}"
        if staging.project.imports.filter(pk__in=staging.published, ledger__clicks=digest).exists():
            staging.take_back(ClickBlock, 0)
            return None
        earlier, repeated = ClickBlock.objects.visible(staging.project).values_list("searches", flat=True), 0
        for part, parts in enumerate(self._searches):
            if parts:
                own = np.unique(np.concatenate(parts))
                known = np.isin(own, np.frombuffer(b"".join(earlier.filter(part=part)), "<u8"))
                staging.counts["searches"] += int((~known).sum())
                repeated += int(known.sum())
        staging.counts["logged_rows"] = self._rows
        if repeated:
            staging.notes.append(f"Searches that an earlier log has too still count once: {repeated:,}.")
        return digest

    def _write(self) -> None:
        if not self._held_rows:
            return
        rows, self._held, self._held_rows = pl.concat(self._held), [], 0
        by_id = _digests(rows["query_id"], lambda query_id: f"id {query_id}")
        by_text = _digests(rows["query"], lambda text: f"text {normalised(text)}")
        rows = rows.with_columns(search=_digests(rows["search_id"], str), query_key=by_id.fill_null(by_text))
        rows = rows.drop("search_id")
        self._rows += len(rows)
        # Another version of polars may hash otherwise. A repeat is then stored, and still counts once.
        self._checksum += int(rows.hash_rows().to_numpy().sum())
        for (part,), own in rows.group_by(part=pl.col("search") % ClickBlock.PARTS):
            searches = (own["search"] ^ own["query_key"]).drop_nulls().unique().to_numpy().astype("<u8")
            self._searches[part].append(searches)
            own.write_parquet(packed := io.BytesIO(), statistics=False)
            block = (part, len(own), searches.tobytes(), packed.getvalue())
            names = ["part", "size", "searches", "rows"]
            self._staging.insert(ClickBlock, names, [block], project=self._staging.project)


def _digests(values: pl.Series, spelled: Callable[[str], str]) -> pl.Series:
    """64 bits for each value, the same in every version. Null where the value is."""
    distinct = values.drop_nulls().unique()
    packed = b"".join(hashlib.blake2b(spelled(value).encode(), digest_size=8).digest() for value in distinct)
    digests = pl.Series(np.frombuffer(packed, "<u8"))
    return values.replace_strict(distinct, digests, default=None, return_dtype=pl.UInt64)
