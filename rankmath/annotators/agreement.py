"""How far annotators agree: Krippendorff's alpha, Cohen's kappa and preference cycles.

An answer has an `item` (a pair or a candidate, numbered from 0) and a `value`. With `mirrored`, values are
votes, and each pair enters in both orientations, so that renaming candidates changes nothing.
"""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rankmath import groups
from rankmath.intervals import LEVEL, Estimate
from rankmath.pairs import Pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # Slow to load.

RESAMPLES = 1000
MAX_LEVELS = 101
_MAX_CLUSTERS = 1000
# Products of sparse matrices can be quadratic in their input, so they are taken in blocks of this size.
_CELLS = 500_000


class Alpha(NamedTuple):
    nominal: Estimate
    ordinal: Estimate
    raw: Estimate  # the chance that two answers to one item are the same
    items: int  # those with two answers or more
    judgments: int


class Kappas(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    items: np.ndarray
    kappa: np.ndarray


class Cycles(NamedTuple):
    """For each query."""

    triangles: np.ndarray  # triples whose three pairs each have a winner
    cyclic: np.ndarray  # those that go round: A over B over C over A
    in_cycle: np.ndarray  # candidates on a cycle of any length


def three_steps(votes: np.ndarray) -> np.ndarray:
    """Votes as 0, ½ or 1."""
    return 0.5 + np.sign(votes - 0.5) / 2


def common_steps(votes: np.ndarray, five_steps: np.ndarray) -> np.ndarray:
    """Keep five steps only if every vote was asked that way."""
    return np.round(votes * 4) / 4 if five_steps.all() else three_steps(votes)


def krippendorff_alpha(
    item: np.ndarray, value: np.ndarray, query: np.ndarray, *, mirrored: bool = False, seed: int = 0
) -> Alpha:
    """Alpha is 1 less observed over expected disagreement. Its interval comes from resampling queries."""
    from scipy.sparse import csr_array

    answers = np.bincount(item)[item]
    item, value, query, answers = (column[answers > 1] for column in (item, value, query, answers))
    if not len(item):
        undefined = Estimate(math.nan, math.nan, math.nan, 0)
        return Alpha(undefined, undefined, undefined, 0, 0)
    levels = np.unique(np.concatenate([value, 1 - value]) if mirrored else value)
    if len(levels) > MAX_LEVELS:
        levels = np.linspace(levels[0], levels[-1], MAX_LEVELS)
    level, width = np.searchsorted((levels[1:] + levels[:-1]) / 2, value), len(levels)

    # Whole queries are dealt into a bounded number of clusters, which bounds the cost of resampling.
    queries, cluster = np.unique(query, return_inverse=True)
    clusters = min(len(queries), _MAX_CLUSTERS)
    cell, share = cluster % clusters * width + level, 1 / (answers - 1)
    shares = csr_array((share, (cell, item)), shape=(clusters * width, item.max() + 1))
    counts = csr_array((np.ones(len(item)), (item, level)), shape=(item.max() + 1, width))
    coincidences = (shares @ counts).toarray()
    np.subtract.at(coincidences, (cell, level), share)  # an answer is not paired with itself
    coincidences = coincidences.reshape(clusters, width, width)
    if mirrored:
        coincidences = coincidences + coincidences[:, ::-1, ::-1]

    draws = np.random.default_rng(seed).multinomial(clusters, np.full(clusters, 1 / clusters), RESAMPLES)
    samples = np.tensordot(np.vstack([np.ones(clusters), draws]), coincidences, 1)
    totals = samples.sum(axis=2)
    middle = np.cumsum(totals, axis=1) - totals / 2
    nominal = _alpha(samples, totals, 1 - np.eye(width))
    ordinal = _alpha(samples, totals, (middle[:, :, None] - middle[:, None, :]) ** 2)
    raw = np.trace(samples, axis1=1, axis2=2) / totals.sum(axis=1)
    return Alpha(
        _resampled(nominal, len(queries)),
        _resampled(ordinal, len(queries)),
        _resampled(raw, len(queries)),
        len(np.unique(item)),
        len(item),
    )


def agreement_with_others(item: np.ndarray, value: np.ndarray) -> np.ndarray:
    """For each answer, the share of the item's other answers that are the same. NaN if it stands alone."""
    levels, level = np.unique(value, return_inverse=True)
    _, cell, same = np.unique(item * len(levels) + level, return_inverse=True, return_counts=True)
    others = np.bincount(item)[item] - 1
    return np.divide(same[cell] - 1, others, out=np.full(len(item), np.nan), where=others > 0)


def weighted_kappas(
    item: np.ndarray,
    value: np.ndarray,
    annotator: np.ndarray,
    *,
    mirrored: bool = False,
    least: int = 20,
    most: int = 1000,
) -> Kappas:
    """Cohen's kappa with quadratic weights, for the `most` twosomes that share most items, `least` or more.

    With those weights it is `2·cov / (var₁ + var₂ + (mean₁ - mean₂)²)`, so sparse products give them all.
    """
    from scipy.sparse import csr_array

    shape = (annotator.max(initial=0) + 1, item.max(initial=0) + 1)
    value = value - 0.5 if mirrored else value
    ones, values, squares = (csr_array((value**power, (annotator, item)), shape=shape) for power in range(3))
    first, second, n = _most_shared(ones, least, most)
    if not len(n):
        return Kappas(first, second, n, np.zeros(0))
    (firsts, row), (seconds, column) = (np.unique(who, return_inverse=True) for who in (first, second))

    def total(of_first: "csr_array", of_second: "csr_array") -> np.ndarray:
        return (of_first[firsts] @ of_second[seconds].T)[row, column]

    by_chance = 0 if mirrored else 2 * total(values, ones) * total(ones, values) / n
    observed = 2 * total(values, values) - by_chance
    possible = total(squares, ones) + total(ones, squares) - by_chance
    kappa = np.divide(observed, possible, out=np.full(len(n), np.nan), where=possible > 1e-9)
    return Kappas(first, second, n, kappa)


def _most_shared(answered: "csr_array", least: int, most: int) -> np.ndarray:
    """Two annotators and how many items they share, as three rows, from annotators × items.

    The busiest go first, so that the search ends once nobody left has answered enough to get in.
    """
    counts = np.diff(answered.indptr)
    busiest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)]
    answered = answered[busiest]
    by_item, best = answered.T.tocsr(), np.zeros((3, 0), np.int64)
    for block in _blocks(np.minimum(answered @ np.diff(by_item.indptr), len(busiest))):
        if counts[busiest[block.start]] < least:
            break
        shared = (answered[block] @ by_item).tocoo()
        kept = (shared.row + block.start < shared.col) & (shared.data >= least)
        two = np.sort([busiest[shared.row[kept] + block.start], busiest[shared.col[kept]]], axis=0)
        best = np.hstack([best, np.vstack([two, shared.data[kept].astype(np.int64)])])
        best = best[:, np.lexsort((best[1], best[0], -best[2]))[:most]]
        if best.shape[1] == most:
            least = best[2, -1] + 1
    return best


def _blocks(cells: np.ndarray) -> list[slice]:
    """Runs of rows, given how many cells each row's product may have."""
    starts = np.unique((np.cumsum(cells) - cells) // _CELLS, return_index=True)[1].tolist()
    return [slice(start, end) for start, end in pairwise([*starts, len(cells)])]


def preference_cycles(pairs: Pairs, offsets: np.ndarray) -> Cycles:
    """Count where the pairs' winners contradict one another. By chance, a quarter of triangles do."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    pairs = pairs.take(np.abs(pairs.target - 0.5) > 1e-9)
    winner, loser = np.where(pairs.target > 0.5, (pairs.a, pairs.b), (pairs.b, pairs.a))
    beats = csr_array((np.ones(len(pairs)), (winner, loser)), shape=(int(offsets[-1]),) * 2)
    beaten_by, closed = beats.T.tocsr(), np.zeros((2, beats.shape[0]))
    for block in _blocks(beats @ np.diff(beats.indptr)):
        two_steps = beats[block] @ beats
        closed[:, block] = [(two_steps * third[block]).sum(axis=1) for third in (beats, beaten_by)]
    transitive, cyclic = groups.sums(closed[0], offsets), groups.sums(closed[1], offsets) / 3
    component = connected_components(beats, connection="strong")[1]
    in_cycle = groups.sums(np.bincount(component)[component] > 1, offsets)
    return Cycles(*(counts.astype(np.int64) for counts in (transitive + cyclic, cyclic, in_cycle)))


def _alpha(coincidences: np.ndarray, totals: np.ndarray, distance: np.ndarray) -> np.ndarray:
    observed = (coincidences * distance).sum(axis=(1, 2))
    expected = (totals[:, :, None] * totals[:, None, :] * distance).sum(axis=(1, 2)) / (
        totals.sum(axis=1) - 1
    )
    return 1 - np.divide(observed, expected, out=np.full(len(totals), np.nan), where=expected > 1e-9)


def _resampled(values: np.ndarray, queries: int) -> Estimate:
    """The first value with the others' percentiles, widened for few queries (Hesterberg, 2015)."""
    from scipy.special import ndtr, stdtrit

    if queries < 2 or np.isnan(values[0]):
        return Estimate(float(values[0]), math.nan, math.nan, queries)
    tail = ndtr(-math.sqrt(queries / (queries - 1)) * stdtrit(queries - 1, (1 + LEVEL) / 2))
    low, high = np.nanquantile(values[1:], [tail, 1 - tail])
    return Estimate(float(values[0]), float(low), float(high), queries)
