"""From per-query scores to a difference, a test and one plain sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evaluation.held_out.report_types import Difference, Outcome
from evaluation.report_types import bounds, number
from rankmath.intervals import LEVEL, PairedTest, holm, paired_test

FEWEST_QUERIES = 10
# Judging is thin when less than this share of a ranking's top results is judged.
LEAST_JUDGED_SHARE = 0.5


class Side(NamedTuple):
    name: str
    ndcg: np.ndarray
    # None where it does not matter, as for chance, which has no top results.
    judged_share: float | None = None
    omitted_queries: int = 0


def differences(contests: Sequence[tuple[Side, Side]]) -> list[Difference]:
    """Compares the two sides of each contest, correcting for how many contests there are."""
    tests = [paired_test(first.ndcg, second.ndcg) for first, second in contests]
    corrected = holm(np.array([test.p_value for test in tests]))
    return [
        _difference(*contest, test, p_value)
        for contest, test, p_value in zip(contests, tests, corrected, strict=True)
    ]


def _difference(first: Side, second: Side, test: PairedTest, p_value: float) -> Difference:
    shares = [side.judged_share for side in (first, second) if side.judged_share is not None]
    thin = min(shares, default=1) < LEAST_JUDGED_SHARE
    outcome: Outcome = "withheld"
    if test.queries < FEWEST_QUERIES:
        verdict = (
            f"No verdict: it takes at least {FEWEST_QUERIES} held-out queries that can be scored, "
            f"and there {'is' if test.queries == 1 else 'are'} {test.queries}."
        )
    elif thin:
        verdict = f"No verdict: only {min(shares):.0%} of the top results are judged, which is too few."
    elif p_value < 1 - LEVEL:
        outcome = "better" if test.difference > 0 else "worse"
        low, high = sorted((abs(test.low), abs(test.high)))
        verdict = (
            f"{first.name} is {outcome} than {second.name}, by {abs(test.difference):.3f} "
            f"({low:.3f} to {high:.3f}) on {test.queries:,} queries."
        )
    else:
        outcome = "unclear"
        verdict = f"No clear difference between {first.name} and {second.name} on {test.queries:,} queries."
    for side in (first, second):
        if side.omitted_queries:
            verdict += f" {side.name} returns nothing for {side.omitted_queries:,} of the queries, scoring 0."
    return Difference(
        difference=number(test.difference),
        difference_ci=bounds(test.low, test.high),
        p_value=number(p_value),
        wins=test.wins,
        ties=test.ties,
        losses=test.losses,
        outcome=outcome,
        verdict=verdict,
        thin=thin,
    )
