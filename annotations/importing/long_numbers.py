"""Features that float32 would alter, such as a barcode or a large price, kept so that they can be shown."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from annotations.data.features import EXACT

# A table with more features than this is a model's input, and only its large numbers are looked at.
FEW_FEATURES = 32
LARGE = 10_000
# A query's primary key, and where its rows start and end.
Span = tuple[int, int, int]


class LongNumbers(NamedTuple):
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, features: np.ndarray) -> Self:
        if features.dtype == np.float32:
            return cls(np.arange(0), np.arange(0), np.zeros(0))
        largest = np.fmax(np.fmax.reduce(features), -np.fmin.reduce(features))
        looked_at = np.flatnonzero(largest > (0 if features.shape[1] <= FEW_FEATURES else LARGE))
        values, largest = features[:, looked_at], largest[looked_at]
        rows, columns = np.nonzero(~_fit(values, largest, 2**23) & ~np.isnan(values))
        values = values[rows, columns]
        # One that fills even a float64 was computed, and its last digits are noise.
        written = _fit(values, np.abs(values), 2**50) | (values % 1 == 0)
        return cls(rows[written], looked_at[columns[written]], values[written])

    def matrix(self, shape: tuple[int, ...]) -> NDArray[np.float64]:
        """As `load_exact` gives it."""
        values = np.full(shape, np.nan)
        values[self.rows, self.columns] = self.values
        return values

    def packed(
        self, order: NDArray[np.int64], spans: list[Span], shape: tuple[int, ...]
    ) -> list[bytes | None]:
        """For each span of the rows in `order`."""
        new_rows = np.full(shape[0], -1)
        new_rows[order] = np.arange(len(order))
        places = new_rows[self.rows] * shape[1] + self.columns
        by_place = np.argsort(places)
        places, values = places[by_place], self.values[by_place]
        packed: list[bytes | None] = [None] * len(spans)
        for number, (_, start, end) in enumerate(spans if len(places) else ()):
            first, last = np.searchsorted(places, [start * shape[1], end * shape[1]])
            records = np.empty(last - first, EXACT)
            records["place"], records["value"] = places[first:last] - start * shape[1], values[first:last]
            packed[number] = records.tobytes() or None
        return packed


def _fit(values: NDArray[np.float64], largest: NDArray[np.float64], steps: int) -> NDArray[np.bool_]:
    """Whether each needs no more decimals than a float with `steps` values from 0 to `largest` has."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(np.floor(np.log10(steps / largest)), 0, 22)
    return (np.rint(values * scale) / scale == values) & (np.abs(values) <= steps)
