"""Where one query's ranking goes wrong. `ranks` count from 1, and an unjudged row's grade is NaN."""

import numpy as np

from rankmath.metrics.measures import gains

# Grades that are closer than this may differ by noise alone.
CLEAR_GAP = 0.5
# A mistake further down costs next to nothing, and comparing every pair of a long list takes long.
_LEADERS = 100


def wrong_pairs(ranks: np.ndarray, grades: np.ndarray, most: int) -> list[tuple[int, int]]:
    """Rows (above, below) where the one below is clearly better. No row comes twice.

    The first is the pair whose swap would add most to the DCG.
    """
    judged = np.flatnonzero(~np.isnan(grades))
    leaders = judged[np.argsort(ranks[judged], kind="stable")[:_LEADERS]]
    above, below = leaders[:, None], judged[None, :]
    gain, discount = gains(grades), 1 / np.log2(ranks + 1)
    is_wrong = (ranks[above] < ranks[below]) & (grades[below] - grades[above] >= CLEAR_GAP)
    cost = np.where(is_wrong, (gain[below] - gain[above]) * (discount[above] - discount[below]), 0)
    pairs: list[tuple[int, int]] = []
    while len(pairs) < most and cost.any():
        leader, other = np.unravel_index(cost.argmax(), cost.shape)
        pairs.append((int(leaders[leader]), int(judged[other])))
        cost[np.isin(leaders, pairs[-1])] = 0
        cost[:, np.isin(judged, pairs[-1])] = 0
    return pairs


def buried(ranks: np.ndarray, grades: np.ndarray, relevant_from: float, k: int) -> np.ndarray:
    """Relevant rows below the top `k` that deserve a place in it: the best first, then the furthest down."""
    best_first = np.sort(grades[grades >= relevant_from])[::-1]
    # Where the top is full of others that are as good, nothing is missing from it.
    needed = best_first[:k].min(initial=np.inf)
    rows = np.flatnonzero((ranks > k) & (grades >= needed))
    top = np.sort(np.nan_to_num(grades[ranks <= k], nan=-np.inf))
    if len(top) >= k:
        rows = rows[grades[rows] > top[0]]
    return rows[np.lexsort([-ranks[rows], -grades[rows]])]
