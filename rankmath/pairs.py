"""Pairs of candidates with soft targets: what every pairwise model learns from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rankmath import groups

Weighting = Literal["answers", "equal", "pairs"]


@dataclass(frozen=True)
class Pairs:
    """Row `a[i]` beats row `b[i]` of the same query with probability `target[i]`, by `weight[i]` answers."""

    a: np.ndarray
    b: np.ndarray
    target: np.ndarray
    weight: np.ndarray

    def __len__(self) -> int:
        return len(self.a)

    @property
    def decided(self) -> bool:
        """Whether any pair prefers one of its candidates."""
        return bool(np.any(self.target != 0.5))

    @classmethod
    def empty(cls) -> "Pairs":
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))

    @classmethod
    def concatenate(cls, parts: Iterable["Pairs"]) -> "Pairs":
        columns = zip(
            *((part.a, part.b, part.target, part.weight) for part in (cls.empty(), *parts)), strict=True
        )
        return cls(*map(np.concatenate, columns))

    def take(self, index: np.ndarray | slice) -> "Pairs":
        """Some of the pairs, by mask, numbers or slice."""
        return Pairs(self.a[index], self.b[index], self.target[index], self.weight[index])

    def within(self, rows: np.ndarray, row_count: int) -> "Pairs":
        """The pairs that join two of `rows`, renumbered to index `rows`."""
        renumbered = np.full(row_count, -1)
        renumbered[rows] = np.arange(len(rows))
        a, b = renumbered[self.a], renumbered[self.b]
        return replace(self, a=a, b=b).take((a >= 0) & (b >= 0))

    def sorted(self) -> "Pairs":
        """The same pairs in the order of `a`, which also brings each query's pairs together."""
        if np.all(self.a[1:] >= self.a[:-1]):
            return self
        return self.take(np.argsort(self.a, kind="stable"))

    def queries(self, offsets: np.ndarray) -> np.ndarray:
        """Each pair's query number."""
        return groups.query_of_rows(offsets)[self.a]


def weigh_queries(pairs: Pairs, offsets: np.ndarray, weighting: Weighting) -> Pairs:
    """Share the total weight among queries by their answers, equally, or by their numbers of pairs.

    The total stays the number of answers, so that a penalty means the same under each weighting.
    """
    if weighting == "answers" or not len(pairs):
        return pairs
    queries = pairs.queries(offsets)
    counts, answers = np.bincount(queries), np.bincount(queries, pairs.weight)
    shares = counts if weighting == "pairs" else counts > 0
    wanted = shares * answers.sum() / shares.sum()
    return replace(pairs, weight=pairs.weight * wanted[queries] / answers[queries])
