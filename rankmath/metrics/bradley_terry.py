"""Relevance from preferences alone: a Bradley-Terry score for each candidate, for all queries at once."""

from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.pairs import Pairs

PRIOR_VARIANCE = 4.0
TOP_GRADE = 3.0
# Scores that span less than this are not stretched to the top grade: so small a gap is mostly noise.
RANGE_FLOOR = 2.0
_TOLERANCE = 1e-9
_DECIMALS = 6


class PreferenceGrades(NamedTuple):
    grades: np.ndarray  # for each row; NaN outside the largest connected set, and in a query left out
    no_order: np.ndarray  # for each query: it has votes, and they show no order
    irrelevant: np.ndarray  # for each query: its votes put every candidate at grade 0


def fit_scores(pairs: Pairs, row_count: int, variance: float = PRIOR_VARIANCE) -> np.ndarray:
    """Minimise the pairs' logistic loss plus `sum(s²) / (2·variance)` by Newton's method.

    Queries share no rows, so one sparse system solves them all.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator, cg

    pairs = pairs.sorted()
    a, b, target, weight = pairs.a, pairs.b, pairs.target, pairs.weight
    shape, starts = (row_count, row_count), groups.offsets_of(np.bincount(a, minlength=row_count))

    def slope(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = 0.5 + 0.5 * np.tanh((scores[a] - scores[b]) / 2)
        pull = weight * (chance - target)
        gradient = np.bincount(a, pull, row_count) - np.bincount(b, pull, row_count) + scores / variance
        return gradient, weight * chance * (1 - chance)

    def newton_step(gradient: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        links = csr_array((curvature, b, starts), shape=shape)
        diagonal = np.bincount(a, curvature, row_count) + np.bincount(b, curvature, row_count) + 1 / variance
        hessian = LinearOperator(shape, lambda v: diagonal * v - links @ v - links.T @ v, dtype=float)
        jacobi = LinearOperator(shape, lambda v: v / diagonal, dtype=float)
        return cg(hessian, -gradient, rtol=0.02, M=jacobi)[0]

    scores = np.zeros(row_count)
    gradient, curvature = slope(scores)
    tolerance = _TOLERANCE * max(1.0, weight.max(initial=0) / 100)
    for _ in range(100):
        if np.abs(gradient).max(initial=0) < tolerance:
            return scores
        step, steepness = newton_step(gradient, curvature), np.linalg.norm(gradient)
        for length in 0.5 ** np.arange(30):
            gradient, curvature = slope(scores + length * step)
            if np.linalg.norm(gradient) < steepness:
                break
        scores += length * step
    raise ArithmeticError("The Bradley-Terry fit did not converge.")


def largest_connected(pairs: Pairs, offsets: np.ndarray) -> np.ndarray:
    """Mark each query's largest set of rows that pairs connect, passing over sets that hold only ties.

    Between sets of one size, the one with more answers is taken, then the one with more decided answers.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    row_count = int(offsets[-1])
    graph = coo_array((np.ones(len(pairs), dtype=bool), (pairs.a, pairs.b)), shape=(row_count, row_count))
    count, component = connected_components(graph, directed=False)
    query = np.zeros(count, dtype=np.int64)
    query[component] = groups.query_of_rows(offsets)
    size = np.bincount(component, minlength=count)
    answers = np.bincount(component[pairs.a], pairs.weight, count)
    decided = np.bincount(component[pairs.a], pairs.weight * np.abs(pairs.target - 0.5), count)
    linked = np.flatnonzero(size > 1)
    keys = (-decided, -answers, -size, decided == 0, query)
    linked = linked[np.lexsort([key[linked] for key in keys])]
    chosen = np.zeros(count, dtype=bool)
    chosen[linked[np.diff(query[linked], prepend=-1) > 0]] = True
    return chosen[component]


def preference_grades(pairs: Pairs, offsets: np.ndarray, neither: Pairs | None = None) -> PreferenceGrades:
    """Stretch each query's Bradley-Terry scores to grades from 0 to 3.

    `neither` repeats those votes of `pairs` that said "neither is relevant". Where a query has any, they
    say which score is grade 0. Elsewhere the lowest is.
    """
    row_count, neither = int(offsets[-1]), Pairs.empty() if neither is None else neither
    dismissals = _totals(neither, neither.weight, neither.weight, row_count)
    scores, zero = _scores_and_zero(pairs, offsets, dismissals)
    zero = np.where(np.isnan(zero), groups.reduce(np.fmin, scores, offsets, np.nan), zero)
    heights = np.maximum(scores - groups.spread(zero, offsets), 0)

    lead = pairs.weight * (2 * pairs.target - 1)
    wins = _totals(pairs, np.maximum(lead, 0), np.maximum(-lead, 0), row_count)
    heights[dismissals > wins + _TOLERANCE] = 0

    span = groups.reduce(np.fmax, heights, offsets, np.nan)
    flat = span < 10.0 ** (1 - _DECIMALS)
    irrelevant = flat & (groups.sums(dismissals, offsets) > 0)
    stretch = TOP_GRADE / np.where(flat, np.nan, np.maximum(span, RANGE_FLOOR))
    return PreferenceGrades(heights * groups.spread(stretch, offsets), flat & ~irrelevant, irrelevant)


def _scores_and_zero(
    pairs: Pairs, offsets: np.ndarray, dismissals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score, and each query's score for grade 0. Either is NaN outside the connected set.

    Each query gets one more row, an imagined useless candidate, which ties with every dismissed one.
    """
    wider = offsets + np.arange(len(offsets))
    query, useless = groups.query_of_rows(offsets), wider[1:] - 1
    moved, dismissed = np.arange(offsets[-1]) + query, np.flatnonzero(dismissals)
    ties = np.full(len(dismissed), 0.5)
    pairs = Pairs.concatenate(
        [
            Pairs(moved[pairs.a], moved[pairs.b], pairs.target, pairs.weight),
            Pairs(moved[dismissed], useless[query[dismissed]], ties, dismissals[dismissed]),
        ]
    )
    scores = np.full(wider[-1], np.nan)
    if len(pairs):
        rows = np.flatnonzero(largest_connected(pairs, wider))
        # Rounding keeps candidates with the same record exactly tied.
        scores[rows] = fit_scores(pairs.within(rows, len(scores)), len(rows)).round(_DECIMALS)
    return scores[moved], scores[useless]


def _totals(pairs: Pairs, for_a: np.ndarray, for_b: np.ndarray, row_count: int) -> np.ndarray:
    return np.bincount(pairs.a, for_a, row_count) + np.bincount(pairs.b, for_b, row_count)
