"""The pairs that a duel asks, in the order that it asks them.

A candidate's *attention* under a ranking is NDCG's discount, `1 / log2(rank + 1)`, less that of the first
rank beyond the depth. Its *gap* is the attention that the first ranking gives it less what the second does.
Summed over a query, gap times relevance is the difference in DCG. A disputed pair joins a candidate whose gap
is positive with one whose gap is negative, and is drawn in proportion to the product of the two gaps.

Nothing here sees an answer, or the order below the depth. Favouring candidates that the other ranking buries
would settle duels sooner, but would also call two equally good top tens different for their tails.
"""

from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.metrics.measures import discounts

MOST_PAIRS = 10_000
# More queries than this hardly shorten a duel.
MOST_QUERIES = 5_000
# By then a query's heavy pairs have all come up, and further answers about it add little.
DRAWS_A_QUERY = 25
# Steps of the R2 sequence (Roberts, 2018), which spreads a query's draws evenly over its pairs.
_FIRST_STEP, _SECOND_STEP = 0.7548776662466927, 0.5698402909980532
_ROUNDING = 1e-9


class DisputedPairs(NamedTuple):
    """Rows that the first ranking favours, each with a row of the same query that the second favours."""

    first: np.ndarray
    second: np.ndarray
    query: np.ndarray


def attention(scores: np.ndarray, offsets: np.ndarray, depth: int) -> np.ndarray:
    """Each row's attention. Tied rows share theirs, and a row that is omitted (NaN) gets none."""
    by_rank = discounts(depth + 1)
    by_rank -= by_rank[-1]
    order = np.lexsort((-scores, groups.query_of_rows(offsets)))
    ranked, places = scores[order], groups.positions(offsets)
    tie = np.cumsum((places == 0) | (ranked != np.roll(ranked, 1))) - 1
    shared = np.bincount(tie, by_rank[np.minimum(places, depth)]) / np.bincount(tie)
    result = np.empty(len(scores))
    result[order] = np.where(np.isnan(ranked), 0, shared[tie])
    return result


def attention_gaps(first: np.ndarray, second: np.ndarray, offsets: np.ndarray, depth: int) -> np.ndarray:
    """Each row's gap between two rankings' scores. A query's gaps sum to 0."""
    gaps = attention(first, offsets, depth) - attention(second, offsets, depth)
    surplus = groups.spread(groups.sums(gaps, offsets), offsets)
    gaps -= np.maximum(surplus, 0) * _stand_ins(second, first, offsets)
    gaps -= np.minimum(surplus, 0) * _stand_ins(first, second, offsets)
    return np.where(np.abs(gaps) > _ROUNDING, gaps, 0)


def _stand_ins(shorter: np.ndarray, longer: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each row's share of the places that the shorter list leaves empty.

    Nobody can be shown an empty place, so the least promising candidate that the list omits stands in for it.
    """
    omitted = np.isnan(shorter)
    promise = np.where(omitted, np.where(np.isnan(longer), -np.inf, longer), np.inf)
    least = omitted & (promise == groups.spread(groups.reduce(np.minimum, promise, offsets), offsets))
    return least / groups.spread(np.maximum(groups.sums(least, offsets), 1), offsets)


def draw_disputed_pairs(gaps: np.ndarray, offsets: np.ndarray, lots: np.ndarray) -> DisputedPairs:
    """Distinct pairs, such that any number of the first is a fair sample. `lots` is queries × 3, in [0, 1).

    Each query comes up at even intervals, as often as its weight says, so that few queries come up twice
    before others have come up once.
    """
    favoured = np.maximum(gaps, 0), np.maximum(-gaps, 0)
    weights = groups.sums(favoured[0], offsets) * groups.sums(favoured[1], offsets)
    if not weights.any():
        return DisputedPairs(*np.zeros((3, 0), np.int64))
    draws = min(DRAWS_A_QUERY * np.count_nonzero(weights), 3 * MOST_PAIRS)
    counts = np.ceil(draws * weights / weights.sum() - lots[:, 0]).astype(np.int64)
    by_query = groups.offsets_of(counts)
    query, turn = groups.query_of_rows(by_query), groups.positions(by_query)
    order = np.argsort((turn + lots[query, 0]) / weights[query], kind="stable")
    query, turn = query[order], turn[order]

    first = _rows_at(favoured[0], offsets, query, (lots[query, 1] + turn * _FIRST_STEP) % 1)
    second = _rows_at(favoured[1], offsets, query, (lots[query, 2] + turn * _SECOND_STEP) % 1)
    distinct = np.sort(np.unique(first * len(gaps) + second, return_index=True)[1])[:MOST_PAIRS]
    return DisputedPairs(first[distinct], second[distinct], query[distinct])


def _rows_at(weights: np.ndarray, offsets: np.ndarray, query: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The row that lies `share` of the way through the weights of each `query`."""
    rows, starts = np.flatnonzero(weights), groups.take_rows(offsets, weights > 0)
    running = np.concatenate([[0.0], np.cumsum(weights[rows])])
    begin, end = starts[query], starts[query + 1]
    point = running[begin] + share * (running[end] - running[begin])
    return rows[np.clip(np.searchsorted(running, point, side="right") - 1, begin, end - 1)]
