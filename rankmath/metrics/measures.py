"""Ranking metrics, one value for each query.

All are computed over judged candidates (a NaN grade is unjudged) and averaged over every order of tied
scores (McSherry and Najork, 2008). A NaN score marks a candidate that the ranking omits, which earns it
nothing. A query with nothing to order gets NaN.
"""

import numpy as np

from rankmath import groups
from rankmath.ties import Ties, padded_blocks, tied_runs

# Mean grades that differ by less than this differ only by rounding.
GRADE_TOLERANCE = 1e-9


def gains(grades: np.ndarray) -> np.ndarray:
    """`2^grade - 1`, never negative."""
    result = np.maximum(grades, 0, dtype=np.float64)
    np.exp2(result, out=result)
    result -= 1
    return result


def discounts(length: int) -> np.ndarray:
    """`1 / log2(rank + 1)` for ranks 1 to `length`."""
    return 1 / np.log2(np.arange(length) + 2)


def ideal_dcg(gain: np.ndarray, offsets: np.ndarray, k: int | None = 10) -> np.ndarray:
    """The DCG of each query's best order."""
    ideal = np.zeros(len(offsets) - 1)
    for queries, (block,) in padded_blocks(offsets, (gain, 0.0)):
        best = np.sort(block, axis=1)[:, ::-1][:, :k]
        ideal[queries] = best @ discounts(best.shape[1])
    return ideal


def ndcg(scores: np.ndarray, grades: np.ndarray, offsets: np.ndarray, k: int | None = 10) -> np.ndarray:
    """NDCG@k: the sum of gain times discount, as a share of the best possible. `k=None` is the whole list."""
    scores, grades, offsets = judged_only(scores, grades, offsets)
    gain = gains(grades)
    runs = _returned_runs(scores, gain, offsets, k)
    depth = _depth(offsets, k)
    cumulative = np.concatenate([[0.0], np.cumsum(discounts(depth))])
    mean_discount = (
        cumulative[np.minimum(runs.first + runs.size, depth)] - cumulative[runs.first]
    ) / runs.size
    dcg = _per_query(runs, runs.total * mean_discount, offsets)
    return np.minimum(_ratio(dcg, ideal_dcg(gain, offsets, k), has_order(gain, offsets)), 1.0)


def chance_ndcg(grades: np.ndarray, offsets: np.ndarray, k: int | None = 10) -> np.ndarray:
    """The expected NDCG@k of a random order: the mean gain at every rank."""
    _, grades, offsets = judged_only(grades, grades, offsets)
    gain, sizes = gains(grades), np.diff(offsets)
    depth = _depth(offsets, k)
    cumulative = np.concatenate([[0.0], np.cumsum(discounts(depth))])
    dcg = groups.means(gain, offsets) * cumulative[np.minimum(sizes, depth)]
    return _ratio(dcg, ideal_dcg(gain, offsets, k), has_order(gain, offsets))


def precision(
    scores: np.ndarray, grades: np.ndarray, offsets: np.ndarray, k: int = 10, relevant_from: float = 1
) -> np.ndarray:
    """The share of the top `k` that is relevant. A list shorter than `k` is divided by its own length."""
    runs, relevant, offsets = _relevant_runs(scores, grades, offsets, k, relevant_from)
    return _ratio(_hits(runs, offsets, k), np.minimum(np.diff(offsets), k), relevant > 0)


def recall(
    scores: np.ndarray, grades: np.ndarray, offsets: np.ndarray, k: int = 10, relevant_from: float = 1
) -> np.ndarray:
    """The share of the relevant candidates that is in the top `k`."""
    runs, relevant, offsets = _relevant_runs(scores, grades, offsets, k, relevant_from)
    return _ratio(_hits(runs, offsets, k), relevant, relevant > 0)


def average_precision(
    scores: np.ndarray, grades: np.ndarray, offsets: np.ndarray, relevant_from: float = 1
) -> np.ndarray:
    """The mean of the precision at each relevant candidate. Its mean over queries is MAP."""
    runs, relevant, offsets = _relevant_runs(scores, grades, offsets, None, relevant_from)
    harmonic = np.concatenate([[0.0], np.cumsum(1 / np.arange(1, _depth(offsets, None) + 1))])
    inverse_ranks = harmonic[runs.first + runs.size] - harmonic[runs.first]
    # Given a relevant candidate at some place in a run, each earlier place holds another with this chance.
    others = (runs.total - 1) / np.maximum(runs.size - 1, 1)
    within = others * (runs.size - (runs.first + 1) * inverse_ranks)
    summed = runs.total / runs.size * ((_total_above(runs) + 1) * inverse_ranks + within)
    return _ratio(_per_query(runs, summed, offsets), relevant, relevant > 0)


def reciprocal_rank(
    scores: np.ndarray, grades: np.ndarray, offsets: np.ndarray, relevant_from: float = 1
) -> np.ndarray:
    """One over the rank of the first relevant candidate. Its mean over queries is MRR."""
    runs, relevant, offsets = _relevant_runs(scores, grades, offsets, None, relevant_from)
    leading = (runs.total > 0) & (_total_above(runs) == 0)
    places = (runs.size - runs.total.astype(np.int64) + 1)[leading]
    query, first, size, hits = (np.repeat(column[leading], places).astype(np.int64) for column in runs)
    place = groups.positions(groups.offsets_of(places))
    log_factorial = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, _depth(offsets, None) + 1)))])

    def log_choose(n: np.ndarray, r: np.ndarray) -> np.ndarray:
        return log_factorial[n] - log_factorial[r] - log_factorial[n - r]

    chance_first = np.exp(log_choose(size - place - 1, hits - 1) - log_choose(size, hits))
    expected = np.bincount(query, chance_first / (first + place + 1), len(relevant))
    return np.where(relevant > 0, expected, np.nan)


def judged_share(scores: np.ndarray, grades: np.ndarray, offsets: np.ndarray, k: int = 10) -> np.ndarray:
    """The share of each query's top `k`, among all that the ranking returns, that is judged."""
    runs = _returned_runs(scores, (~np.isnan(grades)).astype(np.float64), offsets, k)
    returned = groups.sums(~np.isnan(scores), offsets)
    return _ratio(_hits(runs, offsets, k), np.minimum(returned, k), returned > 0)


def missing_last(values: np.ndarray) -> np.ndarray:
    """Scores from a feature, which orders every candidate: those that lack it come last."""
    return np.where(np.isnan(values), -np.inf, values)


def has_order(grades: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Whether each query has two judged candidates that differ."""
    return groups.reduce(np.fmax, grades, offsets) - groups.reduce(np.fmin, grades, offsets) > GRADE_TOLERANCE


def judged_only(
    scores: np.ndarray, grades: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same queries without their unjudged candidates."""
    scores, grades, offsets = np.asarray(scores), np.asarray(grades), np.asarray(offsets)
    unjudged = np.isnan(grades)
    if not unjudged.any():
        return scores, grades, offsets
    return scores[~unjudged], grades[~unjudged], groups.take_rows(offsets, ~unjudged)


def _relevant_runs(
    scores: np.ndarray, grades: np.ndarray, offsets: np.ndarray, k: int | None, relevant_from: float
) -> tuple[Ties, np.ndarray, np.ndarray]:
    scores, grades, offsets = judged_only(scores, grades, offsets)
    relevant = (grades >= relevant_from - GRADE_TOLERANCE).astype(np.float64)
    return _returned_runs(scores, relevant, offsets, k), groups.sums(relevant, offsets), offsets


def _returned_runs(scores: np.ndarray, values: np.ndarray, offsets: np.ndarray, k: int | None) -> Ties:
    omitted = np.isnan(scores)
    return tied_runs(scores, np.where(omitted, 0.0, values) if omitted.any() else values, offsets, k)


def _hits(runs: Ties, offsets: np.ndarray, k: int) -> np.ndarray:
    return _per_query(runs, runs.total * np.minimum(runs.size, k - runs.first) / runs.size, offsets)


def _total_above(runs: Ties) -> np.ndarray:
    before = np.cumsum(runs.total) - runs.total
    return before - np.maximum.accumulate(np.where(runs.first == 0, before, 0))


def _depth(offsets: np.ndarray, k: int | None) -> int:
    longest = int(np.diff(offsets).max(initial=0))
    return min(k or longest, longest)


def _per_query(runs: Ties, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.bincount(runs.query, values, len(offsets) - 1)


def _ratio(top: np.ndarray, bottom: np.ndarray, defined: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=defined)
