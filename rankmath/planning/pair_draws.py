"""Pairs drawn at random. Pairs without answers are an array with two rows of one query on each line."""

import numpy as np

NO_PAIRS = np.empty((0, 2), np.int64)


def pair_keys(pairs: np.ndarray) -> np.ndarray:
    """A number for each pair, whichever way round it is."""
    return (pairs.max(axis=1) << 32) + pairs.min(axis=1)


def draw_pairs(offsets: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` pairs, with repeats. Queries are equally likely, and their rows go by `weights`."""
    queries = np.flatnonzero(np.diff(offsets) > 1)
    if not len(queries):
        return NO_PAIRS
    queries = rng.choice(queries, (count, 1))
    start, end = offsets[queries], offsets[queries + 1]
    running = np.concatenate([[0.0], np.cumsum(weights, dtype=np.float64)])
    points = running[start] + rng.random((count, 2)) * (running[end] - running[start])
    pairs = np.clip(np.searchsorted(running, points, "right") - 1, start, end - 1)
    return pairs[pairs[:, 0] != pairs[:, 1]]


def distinct(pairs: np.ndarray, without: np.ndarray = NO_PAIRS) -> np.ndarray:
    """The first of each pair, in their order, unless it is in `without`."""
    keys, first = np.unique(pair_keys(pairs), return_index=True)
    return pairs[np.sort(first[~np.isin(keys, pair_keys(without))])]


def random_pairs(
    offsets: np.ndarray, count: int, asked: np.ndarray, rng: np.random.Generator, *, grading: bool = False
) -> np.ndarray:
    """Up to `count` new pairs: a random query, then two of its candidates. Grading takes a candidate once."""
    free = np.ones(offsets[-1] + 1, dtype=bool)
    if grading:
        free[asked] = False
    pairs = distinct(draw_pairs(offsets, free[:-1], 4 * count + 50, rng), asked)
    if grading:
        first_use = np.zeros(pairs.size, dtype=bool)
        first_use[np.unique(pairs, return_index=True)[1]] = True
        pairs = pairs[(first_use.reshape(-1, 2) & free[pairs]).all(axis=1)]
    return pairs[:count]
