"""Do the held-out report's intervals, verdicts and preference NDCG hold up where the truth is known?"""

import argparse

import numpy as np
from scipy.stats import kendalltau

from benchmarks.crowds import generated_world, honest_votes, ring_pairs
from rankmath import groups, intervals
from rankmath.annotators import agreement
from rankmath.fitting import soft_targets
from rankmath.metrics import bradley_terry, measures

POPULATION = 20_000
# The share of candidates that is relevant, and whether annotators say "neither is relevant".
TAU_CASES = {
    "half are relevant": (0.5, False),
    "half are relevant, with “neither”": (0.5, True),
    "a tenth are relevant": (0.1, False),
    "a tenth are relevant, with “neither”": (0.1, True),
}


def interval_and_test_rates(queries: int, trials: int, seed: int) -> dict[str, float]:
    """Draw `queries` from a large population, whose mean stands for the truth."""
    rng = np.random.default_rng(seed)
    _, grades, offsets = generated_world(POPULATION, rng, width=2)
    first, second, worse = (
        measures.ndcg(grades + noise * rng.normal(size=len(grades)), grades, offsets)
        for noise in (1.5, 1.5, 2)
    )
    first, second, worse = (values[~np.isnan(first)] for values in (first, second, worse))
    mean, gap, outcomes = first.mean(), (first - worse).mean(), []
    for drawn in rng.integers(0, len(first), (trials, queries)):
        estimate = intervals.mean_interval(first[drawn])
        unequal = intervals.paired_test(first[drawn], worse[drawn])
        equal = intervals.paired_test(first[drawn], second[drawn])
        outcomes.append(
            (estimate.low <= mean <= estimate.high, unequal.low <= gap <= unequal.high, equal.p_value < 0.05)
        )
    return dict(zip(("ndcg", "difference", "false_verdicts"), np.mean(outcomes, axis=0), strict=True))


def alpha_coverage(queries: int, trials: int, seed: int) -> float:
    """Five pairs a query, three votes a pair."""
    rng = np.random.default_rng(seed)
    _, grades, offsets = generated_world(POPULATION, rng, size=5, width=2)
    left, right = (side.repeat(3) for side in ring_pairs(offsets, 1, rng))
    votes = honest_votes(grades[left] - grades[right], 0.6, rng)

    def alpha(values: np.ndarray) -> intervals.Estimate:
        number = np.arange(len(values))
        return agreement.krippendorff_alpha(number // 3, values, number // 15, mirrored=True).nominal

    truth, by_query = alpha(votes).mean, votes.reshape(POPULATION, -1)
    found = (alpha(by_query[drawn].ravel()) for drawn in rng.integers(0, POPULATION, (trials, queries)))
    return float(np.mean([estimate.low <= truth <= estimate.high for estimate in found]))


def votes_with_neither(
    left: np.ndarray, right: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Votes on candidates of these grades, and which say "neither": those where both look under grade ½.

    Each grade is seen with noise, as much as gives their gap the usual 0.6.
    """
    left, right = (grades + 0.6 / np.sqrt(2) * rng.normal(size=len(grades)) for grades in (left, right))
    neither = np.maximum(left, right) < 0.5
    return np.where(neither, 0.5, honest_votes(left - right, 0, rng)), neither


def spread_of_rankers(grades: np.ndarray, offsets: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Forty rankers, whose scores correlate with the grades from 0.1 to 0.9."""
    signal = groups.centered(grades, offsets) / grades.std()
    return [r * signal + np.sqrt(1 - r**2) * rng.normal(size=len(grades)) for r in np.linspace(0.1, 0.9, 40)]


def order_tau(
    rankers: list[np.ndarray], grades: np.ndarray, inferred: np.ndarray, offsets: np.ndarray
) -> float:
    """Kendall's τ between the rankers' NDCG on the true grades and on the inferred ones."""
    means = [
        [np.nanmean(measures.ndcg(s, labels, offsets)) for s in rankers] for labels in (grades, inferred)
    ]
    return float(kendalltau(*means).statistic)


def ranker_order_tau(queries: int, seed: int, relevant_share: float, with_neither: bool) -> float:
    """On two votes a candidate."""
    rng = np.random.default_rng(seed)
    _, grades, offsets = generated_world(queries, rng, width=2)
    grades *= rng.random(len(grades)) < relevant_share / np.mean(grades > 0)
    left, right = ring_pairs(offsets, 2, rng)
    votes, neither = votes_with_neither(grades[left], grades[right], rng)
    if not with_neither:
        votes, neither = honest_votes(grades[left] - grades[right], 0.6, rng), np.zeros_like(neither)
    pairs = soft_targets.vote_pairs(left, right, votes)
    dismissed = soft_targets.vote_pairs(left[neither], right[neither], votes[neither])
    inferred = bradley_terry.preference_grades(pairs, offsets, dismissed).grades
    return order_tau(spread_of_rankers(grades, offsets, rng), grades, inferred, offsets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    queries, trials, seed = options.queries, options.trials, options.seed
    rates = interval_and_test_rates(queries, trials, seed)
    print(f"| At {queries} queries of 20 candidates | Measured | Target |\n|---|---|---|")
    print(f"| The interval of NDCG@10 covers | {rates['ndcg']:.1%} | 93 to 97% |")
    print(f"| The interval of a difference covers | {rates['difference']:.1%} | 93 to 97% |")
    print(f"| The interval of alpha covers | {alpha_coverage(queries, trials // 5, seed):.1%} | 93 to 97% |")
    print(f"| Equal rankers are called different | {rates['false_verdicts']:.1%} | at most 6% |")
    for label, case in TAU_CASES.items():
        taus = [ranker_order_tau(queries, seed + run, *case) for run in range(max(2, trials // 500))]
        measured = f"{np.mean(taus):.3f} (lowest of {len(taus)}: {min(taus):.3f})"
        print(f"| Kendall's τ of preference NDCG, {label} | {measured} | at least 0.9 |")


if __name__ == "__main__":
    main()
