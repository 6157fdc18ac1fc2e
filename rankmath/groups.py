"""Per-query array operations.

Candidates are rows sorted by query, and query `q` owns rows `offsets[q]:offsets[q + 1]`. It may own none.
"""

from collections.abc import Iterator

import numpy as np


def offsets_of(sizes: np.ndarray | list[int]) -> np.ndarray:
    """The offsets of queries that have these numbers of rows."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def query_of_rows(offsets: np.ndarray) -> np.ndarray:
    """Each row's query number."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def spread(per_query: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Repeat each query's value for each of its rows."""
    return np.repeat(per_query, np.diff(offsets), axis=0)


def reduce(operation: np.ufunc, values: np.ndarray, offsets: np.ndarray, empty: float = 0.0) -> np.ndarray:
    """Reduce each query's rows to one, in float64. A query without rows gets `empty`."""
    filled = offsets[1:] > offsets[:-1]
    result = np.full((len(filled), *values.shape[1:]), empty)
    result[filled] = operation.reduceat(values, offsets[:-1][filled], axis=0, dtype=np.float64)
    return result


def sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return reduce(np.add, values, offsets)


def means(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return (sums(values, offsets).T / np.maximum(np.diff(offsets), 1)).T


def centered(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Floating-point `values` less their query's mean."""
    return values - spread(means(values, offsets).astype(values.dtype), offsets)


def positions(offsets: np.ndarray) -> np.ndarray:
    """Each row's place in its query, from 0."""
    return np.arange(offsets[-1]) - spread(offsets[:-1], offsets)


def ranks(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each row's rank in its query by falling finite score, from 0. Tied rows come in no stated order."""
    span = 2.0 * float(np.abs(scores).max(initial=0.0)) + 1.0
    result = np.empty(len(scores), dtype=np.int64)
    # One sort on a combined key is several times faster than lexsort.
    result[np.argsort(query_of_rows(offsets) * span - scores)] = positions(offsets)
    return result


def take_queries(offsets: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of some queries (numbers or a mask), and the offsets of those rows on their own."""
    taken = offsets_of(np.diff(offsets)[queries])
    return spread(offsets[:-1][queries], taken) + positions(taken), taken


def take_rows(offsets: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """The offsets after dropping the rows where the mask `keep` is false. Every query keeps its number."""
    return offsets_of(keep)[offsets]


def chunks(offsets: np.ndarray, rows: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Runs of whole queries of about `rows` rows: each run's slice of rows, and its own offsets."""
    first = 0
    while first < len(offsets) - 1:
        last = max(first + 1, int(np.searchsorted(offsets, offsets[first] + rows, side="right")) - 1)
        yield slice(int(offsets[first]), int(offsets[last])), offsets[first : last + 1] - offsets[first]
        first = last
