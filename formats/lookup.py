"""Remembering something of each of millions of rows, in 16 bytes a row."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

Keys = NDArray[np.uint64]
ABSENT = np.iinfo(np.int64).min
# A merge needs twice the memory of what it merges.
LONGEST_MERGED = 2**18


def keys_of(rows: pl.DataFrame) -> Keys:
    """Hashes that hold within this process only."""
    return rows.hash_rows().to_numpy()


def mix(numbers: Keys) -> Keys:
    """SplitMix64's finaliser, for hashes that are stored."""
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))


class Lookup:
    """Integers by key. Sorted runs are merged as they grow, so that adding stays cheap."""

    def __init__(self) -> None:
        self._runs: list[tuple[Keys, NDArray[np.int64]]] = []

    def add(self, keys: Keys, values: ArrayLike = 0) -> None:
        if not len(keys):
            return
        numbers = np.broadcast_to(np.asarray(values).astype(np.int64), keys.shape)
        while self._runs and len(self._runs[-1][0]) <= min(2 * len(keys), LONGEST_MERGED):
            older_keys, older_numbers = self._runs.pop()
            keys, numbers = np.concatenate([older_keys, keys]), np.concatenate([older_numbers, numbers])
        order = np.argsort(keys, kind="stable")
        self._runs.append((keys[order], numbers[order]))

    def get(self, keys: Keys) -> NDArray[np.int64]:
        """The value last added for each key, or `ABSENT`."""
        found = np.full(len(keys), ABSENT)
        # Searching in order keeps to the processor's cache.
        order = np.argsort(keys) if self._runs else np.arange(0)
        wanted = keys[order]
        for run_keys, values in self._runs:
            places = np.searchsorted(run_keys, wanted, "right") - 1
            hits = run_keys[places] == wanted
            found[order[hits]] = values[places[hits]]
        return found

    def count(self, keys: Keys) -> NDArray[np.int64]:
        counts = np.zeros(len(keys), np.int64)
        held = self.get(keys) != ABSENT
        for run, _ in self._runs:
            counts[held] += np.searchsorted(run, keys[held], "right") - np.searchsorted(run, keys[held])
        return counts

    def tally(self, keys: Keys) -> NDArray[np.int64]:
        """Adds the keys, and says how often each had come before, earlier rows of these included."""
        here = pl.DataFrame({"key": keys}).select(pl.int_range(pl.len()).over("key")).to_series().to_numpy()
        before = self.count(keys) + here
        self.add(keys)
        return before

    def first_sight(self, keys: Keys, values: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Keeps each key's first value. Says which rows were first, and which differ from their first."""
        numbers = np.asarray(values).astype(np.int64)
        first = pl.Series(keys).is_first_distinct().to_numpy() & (self.get(keys) == ABSENT)
        self.add(keys[first], numbers[first])
        differs = np.zeros(len(keys), bool)
        differs[~first] = self.get(keys[~first]) != numbers[~first]
        return first, differs
