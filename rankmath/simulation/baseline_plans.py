"""The pairs that a careful team would ask about without a ranker to choose them."""

import numpy as np

from rankmath import groups
from rankmath.planning.pair_draws import NO_PAIRS, random_pairs
from rankmath.ties import mean_ranks

TOP = 20
# As in the queue's plain plan: how many screens someone sees of one query before the next.
_RUN = 10


def top_pairs(
    current: np.ndarray, offsets: np.ndarray, count: int, rng: np.random.Generator, *, grading: bool
) -> np.ndarray:
    """Random pairs within the top of the `current` ranking."""
    top = groups.ranks(rng.random(len(current)) / 4 - mean_ranks(current, offsets), offsets) < TOP
    drawn = random_pairs(groups.take_rows(offsets, top), count, NO_PAIRS, rng, grading=grading)
    return np.flatnonzero(top)[drawn]


def plain_pairs(offsets: np.ndarray, count: int, rng: np.random.Generator, *, grading: bool) -> np.ndarray:
    """Round after round of the queries, a run of each, along a chain of its shuffled candidates."""
    query, place = groups.query_of_rows(offsets), groups.positions(offsets)
    shuffled, step = np.lexsort((rng.random(len(query)), query)), 2 if grading else 1
    links = np.flatnonzero((query[:-1] == query[1:]) & (place[:-1] % step == 0))
    turn = rng.permutation(len(offsets) - 1)[query[links]]
    links = links[np.lexsort((turn, place[links] // (step * _RUN)))][:count]
    return np.column_stack([shuffled[links], shuffled[links + 1]])
