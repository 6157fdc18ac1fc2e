"""From votes and grades to pairs with soft targets."""

from dataclasses import replace
from typing import Literal

import numpy as np

from rankmath import groups
from rankmath.fitting import pair_sampling
from rankmath.metrics import bradley_terry
from rankmath.pairs import Pairs
from rankmath.ties import mean_ranks

Selection = Literal["all", "stratified", "hard"]

# Without a stated limit a query, a sample keeps about this many pairs in all, and this many a candidate.
PAIR_BUDGET = 1_500_000
PAIRS_PER_CANDIDATE = 25
MAX_PAIRS = 20_000_000
HARD_PAIRS_PER_QUERY = 50
HARD_POOL_FACTOR = 8
_PAIRS_PER_CHUNK = 250_000


class TooManyPairs(ValueError):
    """The selection asks for more pairs than memory should hold."""


def vote_pairs(
    left: np.ndarray, right: np.ndarray, probability: np.ndarray, weight: np.ndarray | None = None
) -> Pairs:
    """Merge votes, each the probability that row `left` beats row `right`, into one pair with `a < b` each.

    A pair's target is the weighted mean of its votes, and its weight is their total weight.
    """
    left, right = np.asarray(left, np.int64), np.asarray(right, np.int64)
    probability = np.asarray(probability, np.float64)
    weight = np.ones(len(left)) if weight is None else np.asarray(weight, np.float64)
    votes = Pairs(
        np.minimum(left, right),
        np.maximum(left, right),
        np.where(left < right, probability, 1 - probability),
        weight,
    ).take((weight > 0) & (left != right))
    if not len(votes):
        return Pairs.empty()
    stride = votes.b.max() + 1
    keys, pair = np.unique(votes.a * stride + votes.b, return_inverse=True)
    total = np.bincount(pair, votes.weight)
    return Pairs(keys // stride, keys % stride, np.bincount(pair, votes.weight * votes.target) / total, total)


def mean_grades(
    rows: np.ndarray, grades: np.ndarray, row_count: int, weight: np.ndarray | None = None
) -> np.ndarray:
    """Each row's weighted mean grade, NaN where it has none. `grades[i]` was given to row `rows[i]`."""
    total = np.bincount(rows, weight, minlength=row_count)
    weighted = np.bincount(rows, grades if weight is None else grades * weight, minlength=row_count)
    return np.divide(weighted, total, out=np.full(row_count, np.nan), where=total > 0)


def grade_pairs(
    rows: np.ndarray,
    grades: np.ndarray,
    offsets: np.ndarray,
    weight: np.ndarray | None = None,
    *,
    include_equal: bool = False,
    selection: Selection = "stratified",
    limit: int | None = None,
    scores: np.ndarray | None = None,
    seed: int = 0,
) -> Pairs:
    """Pair graded candidates. `grades[i]` was given to row `rows[i]`, and a row may have several.

    The target is P(A's grade > B's) + ½ P(equal) over the grades that the two received. A query's pairs share
    a weight equal to its number of grades. "stratified" keeps at most `limit` pairs a query, weighted to
    stand for all of them; "hard" keeps the `limit` whose targets `scores` miss by most.
    """
    if selection == "hard" and scores is None:
        raise ValueError("Choosing hard pairs needs the scores of a model.")
    weight = np.ones(len(rows)) if weight is None else np.asarray(weight, np.float64)
    counted = weight > 0
    if not counted.any():
        return Pairs.empty()
    given = _GivenGrades(np.asarray(rows)[counted], np.asarray(grades)[counted], weight[counted], offsets)

    graded = np.flatnonzero(given.answers)
    query = groups.query_of_rows(offsets)
    graded = graded[np.lexsort((given.unanimous[graded], -given.mean[graded], query[graded]))]
    bounds = groups.take_rows(offsets, given.answers > 0)
    level = (given.mean[graded] - given.levels[0]) / (np.ptp(given.levels) or 1.0)
    runs = pair_sampling.partner_runs(level, given.unanimous[graded] & (not include_equal), bounds)
    counts = groups.sums(runs[-1] - runs[0], bounds).astype(np.int64)
    limit = _limit(selection, limit, counts, len(graded))
    pool = limit * HARD_POOL_FACTOR if selection == "hard" else limit

    rng, parts, first = np.random.default_rng(seed), [], 0
    for _, chunk in groups.chunks(groups.offsets_of(np.minimum(counts, pool)), _PAIRS_PER_CHUNK):
        part = bounds[first : first + len(chunk)]
        first += len(chunk) - 1
        own_runs = runs[:, part[0] : part[-1]]
        a, b, stands_for = pair_sampling.sample_runs(own_runs, part - part[0], pool, rng)
        a, b = graded[a + part[0]], graded[b]
        pairs = Pairs(a, b, given.chance_of_beating(a, b), stands_for).sorted()
        if scores is not None and selection == "hard":
            pairs = _hardest(pairs, scores, query[pairs.a], limit)
        parts.append(pairs)
    pairs = Pairs.concatenate(parts)
    owner = query[pairs.a]
    totals = np.bincount(owner, pairs.weight)
    return replace(pairs, weight=pairs.weight / totals[owner] * groups.sums(given.answers, offsets)[owner])


def order_pairs(scores: np.ndarray, offsets: np.ndarray, limit: int | None = None) -> Pairs:
    """Pairs in which `a` is ranked above `b`, at most `limit` a query. A NaN score ranks last."""
    return grade_pairs(np.arange(len(scores)), -np.log(mean_ranks(scores, offsets)), offsets, limit=limit)


def fill_grades(grades: np.ndarray, votes: Pairs, offsets: np.ndarray) -> np.ndarray:
    """`grades`, with Bradley-Terry grades for the queries that have only preferences."""
    ungraded = groups.spread(groups.sums(~np.isnan(grades), offsets) < 2, offsets)
    votes = votes.take(ungraded[votes.a])
    if not len(votes):
        return grades
    return np.where(ungraded, bradley_terry.preference_grades(votes, offsets).grades, grades)


def _limit(selection: Selection, limit: int | None, counts: np.ndarray, graded: int) -> int:
    if selection == "all":
        limit = int(counts.max())
    elif limit is None:
        limit = pair_sampling.even_limit(counts, min(PAIR_BUDGET, PAIRS_PER_CANDIDATE * graded))
        limit = max(1, min(limit, HARD_PAIRS_PER_QUERY) if selection == "hard" else limit)
    total = int(np.minimum(counts, limit).sum())
    if total > MAX_PAIRS:
        raise TooManyPairs(
            f"These grades give {total:,} pairs, and a pair set holds at most {MAX_PAIRS:,}. "
            "Choose a stratified sample, or a lower limit of pairs a query."
        )
    return limit


def _hardest(pairs: Pairs, scores: np.ndarray, queries: np.ndarray, limit: int) -> Pairs:
    predicted = 0.5 + 0.5 * np.tanh((scores[pairs.a] - scores[pairs.b]) / 2)
    offsets = groups.offsets_of(np.unique(queries, return_counts=True)[1])
    hard = pairs.take(groups.ranks(np.abs(predicted - pairs.target), offsets) < limit)
    return replace(hard, weight=np.ones(len(hard)))


class _GivenGrades:
    """Each row's distribution over grades, as sorted (row, grade) entries."""

    def __init__(self, rows: np.ndarray, grades: np.ndarray, weight: np.ndarray, offsets: np.ndarray) -> None:
        row_count = int(offsets[-1])
        self.answers = np.bincount(rows, weight, minlength=row_count)
        self.levels, level = np.unique(grades.astype(np.float64), return_inverse=True)
        self.keys, entry = np.unique(rows.astype(np.int64) * len(self.levels) + level, return_inverse=True)
        entry_rows, self.level = np.divmod(self.keys, len(self.levels))
        self.share = np.bincount(entry, weight) / self.answers[entry_rows]
        self.running_share = np.concatenate([[0.0], np.cumsum(self.share)])
        self.entries = groups.offsets_of(np.bincount(entry_rows, minlength=row_count))
        self.unanimous = np.diff(self.entries) == 1
        self.share[self.unanimous[entry_rows]] = 1.0
        self.mean = groups.sums(self.share * self.levels[self.level], self.entries)

    def chance_of_beating(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        target = 0.5 + 0.5 * np.sign(self.mean[a] - self.mean[b])
        mixed = np.flatnonzero(~(self.unanimous[a] & self.unanimous[b]))
        entry, bounds = groups.take_queries(self.entries, a[mixed])
        rival = groups.spread(b[mixed], bounds)
        key = rival * len(self.levels) + self.level[entry]
        below, up_to = (
            self.running_share[np.searchsorted(self.keys, key, side)] for side in ("left", "right")
        )
        beaten = (below + up_to) / 2 - self.running_share[self.entries[rival]]
        # Rounding removes the running sum's error, so that an even pair's target is exactly ½.
        target[mixed] = groups.sums(self.share[entry] * beaten, bounds).round(8).clip(0, 1)
        return target
