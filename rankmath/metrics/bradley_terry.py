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
    irrelevant: np.ndarray  # for each query: most of its votes say that neither is relevant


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
    """Mark each query's largest set of rows that pairs connect.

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
    linked = linked[np.lexsort((-decided[linked], -answers[linked], -size[linked], query[linked]))]
    chosen = np.zeros(count, dtype=bool)
    chosen[linked[np.diff(query[linked], prepend=-1) > 0]] = True
    return chosen[component]


def preference_grades(
    pairs: Pairs, offsets: np.ndarray, neither_share: np.ndarray | None = None, floor: float = RANGE_FLOOR
) -> PreferenceGrades:
    """Stretch each query's Bradley-Terry scores to grades from 0 to 3.

    `neither_share` is the share of each query's votes that said "neither is relevant".
    """
    row_count = int(offsets[-1])
    scores = np.full(row_count, np.nan)
    if len(pairs):
        rows = np.flatnonzero(largest_connected(pairs, offsets))
        # Rounding keeps candidates with the same record exactly tied.
        scores[rows] = fit_scores(pairs.within(rows, row_count), len(rows)).round(_DECIMALS)
    lowest = groups.reduce(np.fmin, scores, offsets, np.nan)
    span = groups.reduce(np.fmax, scores, offsets, np.nan) - lowest
    irrelevant = np.zeros(len(span), dtype=bool) if neither_share is None else neither_share > 0.5
    no_order = (span < 10.0 ** (1 - _DECIMALS)) & ~irrelevant
    stretch = TOP_GRADE / np.where(no_order | irrelevant, np.nan, np.maximum(span, floor))
    grades = (scores - groups.spread(lowest, offsets)) * groups.spread(stretch, offsets)
    return PreferenceGrades(grades, no_order, irrelevant)
