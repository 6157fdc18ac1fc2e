"""A duel's lead, its interval at each look, and the outcome.

A pair's *result* runs from 1, where people preferred the first ranking's candidate, to -1. The *lead* is the
mean result. Queries are the unit: with `s` a query's summed results and `n` its pairs, the interval holds
each `lead` for which `|Σ(s - n·lead)| <= threshold · sqrt(Σ(s - n·lead)² + n̄)` (Fieller's method). The last
term is one more query with no ties, and `Σs²` is taken to be at least that of one query won outright, so that
a run of ties is not taken for certainty.
"""

from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from rankmath import groups
from rankmath.duels.boundary import THRESHOLD, plan_looks

Outcome = Literal["open", "better", "worse", "same", "exhausted"]
FEWEST_QUERIES = 10
DEFAULT_MARGIN = 0.05
# A look with more of its pairs awaited lies ahead of the annotators, and holds only reused answers.
_MOST_MISSING = 0.15
POWER_QUANTILE = 0.841621  # 80% power


class Course(NamedTuple):
    """A duel's figures at each of its looks."""

    pairs: np.ndarray
    threshold: np.ndarray
    awaited: np.ndarray
    answered: np.ndarray
    queries: np.ndarray
    lead: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def present(self) -> int:
        """The look that says most, going by which answers are in and not by what they are."""
        if not self.awaited[-1]:
            return len(self.pairs) - 1
        missing = self.awaited / self.pairs
        width = np.where(missing <= _MOST_MISSING, self.threshold / np.sqrt(self.pairs) + missing, np.inf)
        return int(np.argmin(width))

    def standing(self, margin: float) -> tuple[int, str]:
        """The present look and its outcome, unless one passed since the last update has ended the duel."""
        outcomes, look = self.outcomes(margin), self.present()
        if outcomes[look] == "open" and len(ended := np.flatnonzero(outcomes != "open")):
            look = int(ended[-1])
        return look, str(outcomes[look])

    def outcomes(self, margin: float) -> np.ndarray:
        """What each look shows. `margin` is the lead that is too small to matter."""
        finished = (self.pairs == self.pairs[-1]) & (self.awaited == 0)
        within_margin = (self.low > -margin) & (self.high < margin)
        shown = [self.low > 0, self.high < 0, within_margin, finished]
        return np.select(shown, ["better", "worse", "same", "exhausted"], "open")


def follow(results: np.ndarray, unjudgeable: np.ndarray, query: np.ndarray) -> Course:
    """The course of a duel, given its pairs in the order drawn. NaN is a result that is not in.

    Pairs that nobody could judge are left out. One that is still awaited counts as lost for the interval's
    low end and as won for its high end, so it cannot matter which answers come back first.
    """
    looks = plan_looks(len(results))
    answered = ~np.isnan(results)
    awaited = ~answered & ~unjudgeable
    known, counted = np.where(answered, results, 0), (answered | awaited).astype(np.float64)
    sums = _RunningSums(query, looks.pairs)

    low, high = _interval(sums, known - awaited, counted, looks.thresholds)
    if awaited.any():
        high = _interval(sums, known + awaited, counted, looks.thresholds)[1]
    queries = sums.total(answered & (sums.earlier(answered) == 0))
    enough = queries >= FEWEST_QUERIES
    return Course(
        pairs=looks.pairs,
        threshold=looks.thresholds,
        awaited=sums.total(awaited),
        answered=sums.total(answered),
        queries=queries,
        lead=sums.total(known) / np.maximum(sums.total(answered), 1),
        low=np.where(enough, low, -1.0),
        high=np.where(enough, high, 1.0),
    )


def times_more_queries(course: Course, margin: float) -> int:
    """About how many times its queries an exhausted duel would need, if its lead is the true one."""
    error = (course.high[-1] - course.low[-1]) / 2 / course.threshold[-1]
    lead = abs(course.lead[-1])
    # The lead must be told either from 0 or from the margin, whichever is further.
    distance = max(lead, margin - lead, 0.01)
    return max(2, ceil(((THRESHOLD + POWER_QUANTILE) * error / distance) ** 2))


class _RunningSums:
    """Sums over the pairs up to each look."""

    def __init__(self, query: np.ndarray, looks: np.ndarray) -> None:
        self._last = looks - 1
        self._order = np.argsort(query, kind="stable")
        by_query = groups.offsets_of(np.bincount(query))
        self._starts = groups.spread(by_query[:-1], by_query)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.cumsum(values)[self._last]

    def earlier(self, values: np.ndarray) -> np.ndarray:
        """For each pair, the sum over the pairs of its query that come before it."""
        before = np.cumsum(values[self._order]) - values[self._order]
        result = np.empty(len(values))
        result[self._order] = before - before[self._starts]
        return result

    def products(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The sum over queries of a query's total of `one` times its total of `other`."""
        return self.total(one * other + one * self.earlier(other) + other * self.earlier(one))


def _interval(
    sums: _RunningSums, results: np.ndarray, counted: np.ndarray, threshold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The roots of `a·lead² - 2b·lead + c`, or -1 and 1 where a few queries hold most of the pairs."""
    total, count, sizes = sums.total(results), sums.total(counted), sums.products(counted, counted)
    mean_size = sizes / np.maximum(count, 1)
    a = count**2 - threshold**2 * sizes
    b = total * count - threshold**2 * sums.products(results, counted)
    c = total**2 - threshold**2 * (np.maximum(sums.products(results, results), mean_size**2) + mean_size)
    bounded = a > 0
    a, spread = np.where(bounded, a, 1), np.sqrt(np.maximum(b**2 - a * c, 0))
    low, high = np.where(bounded, (b - spread) / a, -1), np.where(bounded, (b + spread) / a, 1)
    return np.maximum(low, -1), np.minimum(high, 1)
