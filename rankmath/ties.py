"""Sort every query's candidates at once, keeping tied scores together so that row order never counts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

# Blocks of this many cells stay in the processor's cache while they are sorted.
BLOCK_CELLS = 1 << 16


class Ties(NamedTuple):
    """Runs of equal scores. A query's runs are adjacent, best first."""

    query: np.ndarray
    first: np.ndarray  # position of the run's first candidate, from 0
    size: np.ndarray
    total: np.ndarray  # sum of the candidates' values


def padded_blocks(
    offsets: np.ndarray, *columns: tuple[np.ndarray, float]
) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
    """Yield queries of similar length, and for each `(values, padding)` a matrix with a row per query."""
    sizes = np.diff(offsets)
    classes = np.where(sizes > 0, np.ceil(np.log2(np.maximum(sizes, 8))), 0)
    for size_class in np.unique(classes[classes > 0]):
        members = np.flatnonzero(classes == size_class)
        width = int(sizes[members].max())
        step = max(1, BLOCK_CELLS // width)
        for start in range(0, len(members), step):
            queries = members[start : start + step]
            begin, end = offsets[queries[0]], offsets[queries[-1] + 1]
            if end - begin == sizes[queries].sum() == width * len(queries):
                yield queries, [values[begin:end].reshape(-1, width) for values, _ in columns]
                continue
            present = np.arange(width) < sizes[queries, None]
            rows = np.where(present, offsets[queries, None] + np.arange(width), 0)
            yield queries, [np.where(present, values[rows], padding) for values, padding in columns]


def tied_runs(scores: np.ndarray, values: np.ndarray, offsets: np.ndarray, k: int | None = None) -> Ties:
    """Every run of equal scores that starts within the top `k`. NaN scores tie for last place."""
    keys = _sort_keys(scores)
    nothing = np.zeros(0, np.int64)
    found = [(nothing, nothing, nothing, np.zeros(0))]
    for queries, (block, block_values) in padded_blocks(offsets, (keys, np.inf), (values, 0.0)):
        order = _flat_order(block)
        if k is not None and k < block.shape[1]:
            cutoff = np.minimum(block.take(order[:, k - 1 : k]), np.finfo(np.float64).max)
            if (block.take(order[:, k : k + 1]) > cutoff).all():
                order = order[:, :k]
        ranked = block.take(order)
        starts, size = _runs(ranked)
        row, first = np.divmod(starts, ranked.shape[1])
        total = np.add.reduceat(block_values.take(order).ravel(), starts)
        kept = (ranked.take(starts) < np.inf) & (first < (k or ranked.shape[1]))
        found.append((queries[row[kept]], first[kept], size[kept], total[kept]))
    return Ties(*(np.concatenate(parts) for parts in zip(*found, strict=True)))


def mean_ranks(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each row's rank in its query, from 1. Tied rows share the mean of their ranks."""
    ranks = np.empty(len(scores) + 1)  # the last cell takes the padding
    for _, (block, rows) in padded_blocks(
        offsets, (_sort_keys(scores), np.inf), (np.arange(len(scores)), -1)
    ):
        order = _flat_order(block)
        starts, size = _runs(block.take(order))
        ranks[rows.take(order).ravel()] = np.repeat(starts % block.shape[1] + (size + 1) / 2, size)
    return ranks[:-1]


def _sort_keys(scores: np.ndarray) -> np.ndarray:
    keys = np.negative(scores, dtype=np.float64)
    if not np.isfinite(keys).all():
        last = np.finfo(np.float64).max  # infinity itself is the padding
        keys = np.nan_to_num(keys, nan=last, posinf=np.nextafter(last, 0))
    return keys


def _flat_order(block: np.ndarray) -> np.ndarray:
    order = np.argsort(block, axis=1)
    order += np.arange(len(block))[:, None] * block.shape[1]
    return order


def _runs(ranked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    opens = np.ones(ranked.shape, dtype=bool)
    opens[:, 1:] = ranked[:, 1:] != ranked[:, :-1]
    starts = np.flatnonzero(opens)
    return starts, np.diff(starts, append=ranked.size)
