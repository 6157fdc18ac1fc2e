"""All that a fit reads, and ways to take part of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rankmath import groups
from rankmath.fitting.scaling import Scaling
from rankmath.fitting.sources import CurrentRanking, Preferences
from rankmath.pairs import Pairs

_CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class Dataset:
    """Training queries with all their candidates, judged or not.

    `pairs` are sorted. `grades` has an entry for each row, NaN where there is none. `twins` has one for each
    query, and queries with the same number there always fall on the same side of a validation split.
    `pairs` and `grades` are people's, and `sources` and `current` are the weak evidence.
    """

    features: np.ndarray
    offsets: np.ndarray
    pairs: Pairs
    grades: np.ndarray
    twins: np.ndarray
    sources: tuple[Preferences, ...] = ()
    current: CurrentRanking | None = None

    @property
    def query_count(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def pair_queries(self) -> np.ndarray:
        return self.pairs.queries(self.offsets)

    @cached_property
    def judged_rows(self) -> np.ndarray:
        """Marks the rows that have a grade or are in a pair."""
        judged = ~np.isnan(self.grades)
        judged[self.pairs.a] = judged[self.pairs.b] = True
        return judged

    @cached_property
    def query_weights(self) -> np.ndarray:
        return np.bincount(self.pair_queries, self.pairs.weight, self.query_count)

    def take(self, queries: np.ndarray) -> "Dataset":
        """Some of the queries, by mask or numbers."""
        rows, offsets = groups.take_queries(self.offsets, queries)
        own, pair_offsets = groups.take_queries(np.searchsorted(self.pairs.a, self.offsets), queries)
        shift = groups.spread(self.offsets[:-1][queries] - offsets[:-1], pair_offsets)
        pairs = self.pairs.take(own)
        pairs = replace(pairs, a=pairs.a - shift, b=pairs.b - shift)
        sources = tuple(source.within(rows) for source in self.sources)
        current = self.current and self.current.within(rows)
        return Dataset(
            self.features[rows], offsets, pairs, self.grades[rows], self.twins[queries], sources, current
        )

    def hold_out(self, mask: np.ndarray) -> tuple["Dataset", np.ndarray]:
        """The queries that `mask` leaves, and the features of those that it marks."""
        return self.take(~mask), self.features[groups.spread(mask, self.offsets)]

    def paired(self) -> "Dataset":
        """The queries that have a pair, from people or from a source."""
        paired = self.paired_queries()
        return self if paired.all() else self.take(paired)

    def paired_queries(self) -> np.ndarray:
        paired = self.query_weights > 0
        for source in self.sources:
            paired[source.pairs.queries(self.offsets)] = True
        return paired

    def labelled(self, pairs: Pairs, grades: np.ndarray) -> "Dataset":
        """The same candidates with these labels, and no other source."""
        return replace(self, pairs=pairs, grades=grades, sources=())

    def teachers(self) -> dict[int | None, "Dataset"]:
        """Each teacher's own labels: people's under None, then those of `sources` by their numbers.

        A *teacher* is people or a source, if its pairs prefer some candidate. Each gets a model of its own.
        """
        labels: dict[int | None, Dataset | Preferences] = {None: self, **dict(enumerate(self.sources))}
        return {key: self.labelled(own.pairs, own.grades) for key, own in labels.items() if own.pairs.decided}

    def judged(self, scaling: Scaling | None = None, *, centered: bool = False) -> "Dataset":
        """The judged rows alone, with `scaling`'s inputs, taken over whole lists, as their features."""
        keep = self.judged_rows
        kept_before = groups.offsets_of(keep)
        width = len(scaling.sources) if scaling else self.features.shape[1]
        inputs = np.empty((kept_before[-1], width), np.float32)
        for rows, offsets in groups.chunks(self.offsets, _CHUNK_ROWS):
            part = scaling.apply(self.features[rows], offsets) if scaling else self.features[rows]
            part = groups.centered(part, offsets) if centered else part
            np.compress(
                keep[rows], part, axis=0, out=inputs[kept_before[rows.start] : kept_before[rows.stop]]
            )
        pairs = self.pairs if keep.all() else self.pairs.within(np.flatnonzero(keep), len(keep))
        offsets = kept_before[self.offsets]
        return Dataset(inputs, offsets, pairs, self.grades[keep], self.twins)

    def twin_order(self, seed: int) -> np.ndarray:
        """For each query, the place of its set of twins in a seeded shuffle of the sets."""
        sets, member_of = np.unique(self.twins, return_inverse=True)
        return np.random.default_rng(seed).permutation(len(sets))[member_of]

    def sample(self, rows: int, seed: int, *, count_unjudged: bool = False) -> "Dataset":
        """Whole sets of twins, at least ten, with about `rows` judged rows in all."""
        sizes = np.diff(self.offsets) if count_unjudged else groups.sums(self.judged_rows, self.offsets)
        if sizes.sum() <= rows:
            return self
        order = self.twin_order(seed)
        running = np.cumsum(np.bincount(order, sizes))
        return self.take(order < max(10, int(np.searchsorted(running, rows))))
