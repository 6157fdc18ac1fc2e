"""Answers whose stated time lies ahead of their arrival, which would outrank every correction until then.

Such an answer counts as given when it arrived, and keeps the file's time as `stated_at`.
"""

from datetime import datetime, timedelta

import polars as pl

from annotations.importing.repeats import TIME, item_keys

INSTANT = timedelta(microseconds=1)
# A time zone or a fast clock is out by less. Such a clock still puts its own answers in order.
SKEW = timedelta(days=1)


class FutureTimes:
    def __init__(self, arrival: datetime) -> None:
        self._arrival = arrival
        self._waiting: list[pl.DataFrame] = []
        # By item: the stated time and the arrival of stored answers from a skewed clock.
        self._skewed: dict[int, list[tuple[datetime, datetime]]] = {}

    def remember(self, stored: pl.DataFrame) -> None:
        skewed = stored.filter(pl.col("stated_at") - pl.col("given_at") < SKEW)
        times = skewed.select("stated_at", "given_at").iter_rows()
        for item, both in zip(item_keys(skewed).tolist(), times, strict=True):
            self._skewed.setdefault(item, []).append(both)

    def hold_back(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Gives the other rows."""
        ahead = (rows["given_at"] > self._arrival).fill_null(False)
        if not ahead.any():
            return rows
        # A time that no skew explains says nothing, so as in a file with no times, the later row wins.
        is_absurd = pl.col("given_at") > self._arrival + SKEW
        believable = pl.when(~is_absurd.fill_null(False)).then(pl.min_horizontal("given_at", self._arrival))
        next_row = believable.backward_fill().over(pl.lit(pl.Series(item_keys(rows))))
        given_at = pl.when(is_absurd).then(next_row - INSTANT).fill_null(self._arrival)
        self._waiting.append(rows.with_columns(stated_at="given_at", given_at=given_at).filter(ahead))
        return rows.filter(~ahead)

    def release(self) -> pl.DataFrame:
        """In the order of their stated times, which is the order in which they must be stored."""
        if not self._waiting:
            return pl.DataFrame()
        rows = pl.concat(self._waiting).sort("stated_at", maintain_order=True)
        self._waiting = []
        times = []
        for item, stated, given in zip(
            item_keys(rows).tolist(), rows["stated_at"], rows["given_at"], strict=True
        ):
            overtaken = [arrival for later, arrival in self._skewed.get(item, ()) if later > stated]
            times.append(min(overtaken) - INSTANT if overtaken else given)
        return rows.with_columns(given_at=pl.Series(times, dtype=TIME))
