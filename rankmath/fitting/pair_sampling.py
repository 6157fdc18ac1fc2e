"""Choosing pairs of graded candidates without ever listing all of them.

With a query's candidates sorted by falling grade, one candidate's partners at a given grade gap are a run of
neighbouring rows. Numbering the pairs along these runs lets a sample cost no more than its own size.
"""

import numpy as np

from rankmath import groups

# Upper edges of the strata, as shares of the whole range of grades.
GAP_EDGES = np.array([0.0, 0.25, 0.5, 0.75, 1.0])


def partner_runs(grades: np.ndarray, skip_equal: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Row `i` pairs with rows `runs[s, i]:runs[s + 1, i]` in stratum `s`.

    `grades` lie between 0 and 1, and fall within each query. Rows marked `skip_equal` come last among their
    equals, and take no partner of the same grade.
    """
    key = groups.query_of_rows(offsets) * 4.0 - grades
    runs = np.empty((len(GAP_EDGES) + 1, len(grades)), dtype=np.int64)
    runs[1:] = np.searchsorted(key, key + GAP_EDGES[:, None] + 1e-9, side="right")
    runs[0] = np.where(skip_equal, runs[1], np.arange(1, len(grades) + 1))
    return runs


def sample_runs(
    runs: np.ndarray, offsets: np.ndarray, limit: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At most `limit` distinct pairs a query: rows `a` and `b`, and how many pairs each one stands for."""
    lengths = np.diff(runs, axis=0)
    sizes = groups.sums(lengths.T, offsets).T.astype(np.int64)
    quotas = _quotas(sizes, limit).ravel()
    strata = groups.offsets_of(quotas)
    size, quota = groups.spread(sizes.ravel(), strata), groups.spread(quotas, strata)
    place = groups.positions(strata)
    # One draw from each of `quota` equal stretches of the stratum, so that none is drawn twice.
    low, high = place * size // quota, (place + 1) * size // quota
    numbers = groups.spread(groups.offsets_of(sizes.ravel())[:-1], strata) + rng.integers(low, high)
    starts = groups.offsets_of(lengths.ravel())
    run = np.searchsorted(starts, numbers, side="right") - 1
    return run % runs.shape[1], runs[:-1].ravel()[run] + numbers - starts[run], size / quota


def even_limit(counts: np.ndarray, budget: int) -> int:
    """The largest limit a query that keeps the sum of `counts` within `budget`."""
    counts = np.sort(counts)
    remaining = np.arange(len(counts), 0, -1)
    limits = (budget - groups.offsets_of(counts)[:-1]) // remaining
    binding = limits < counts
    return int(limits[binding][0]) if binding.any() else int(counts.max(initial=0))


def _quotas(sizes: np.ndarray, limit: int) -> np.ndarray:
    """One pair for each stratum, widest gap first, and the rest of the limit in proportion to size."""
    present = sizes > 0
    first = present & (np.cumsum(present[::-1], axis=0)[::-1] <= limit)
    rest = sizes - first
    spare = np.minimum(limit - first.sum(axis=0), rest.sum(axis=0))
    running = np.cumsum(rest, axis=0) * spare // np.maximum(rest.sum(axis=0), 1)
    return first + np.diff(running, axis=0, prepend=0)
