"""Which comparisons make one query's NDCG surest, going by its answers and by no model."""

import numpy as np

from rankmath.metrics.bradley_terry import PRIOR_VARIANCE, TOP_GRADE
from rankmath.pairs import Pairs
from rankmath.planning.design import Design
from rankmath.planning.pair_draws import distinct

# About `p·(1 - p)` for candidates that are not far apart.
_INFORMATION = 0.2
_MOST_OFFERS = 2000
_PLACE_POWER = 1.5


def next_comparisons(
    size: int, votes: Pairs, asked: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Up to `count` pairs of `size` candidates, none of them in `asked`, whose answers are counted on.

    Gain doubles with each grade, so an error in a leader's score costs most: leaders are compared more often.
    Scores are one Newton step of Bradley-Terry, which is near enough for choosing.
    """
    unit = np.eye(size)
    voted, awaited = unit[votes.a] - unit[votes.b], unit[asked[:, 0]] - unit[asked[:, 1]]
    prior = unit / PRIOR_VARIANCE
    scores = np.linalg.solve(
        prior + _INFORMATION * (voted.T * votes.weight) @ voted,
        voted.T @ (votes.weight * (votes.target - 0.5)),
    )
    stakes = 2 ** (TOP_GRADE * (scores - scores.max()) / (np.ptp(scores) or 1.0))
    # The variance of the scores around their mean, both weighted by the stakes.
    matters = np.diag(stakes) - np.outer(stakes, stakes) / stakes.sum()

    offers = rng.permutation(distinct(np.column_stack(np.triu_indices(size, 1)), asked))[:_MOST_OFFERS]
    gaps = scores[offers[:, 0]] - scores[offers[:, 1]]
    design = Design(
        unit[offers[:, 0]] - unit[offers[:, 1]],
        _INFORMATION / np.cosh(gaps / 2) ** 2,
        np.linalg.inv(prior + _INFORMATION * awaited.T @ awaited),
        matters,
    )
    taken: list[int] = []
    for _ in range(min(count, len(offers))):
        gains = design.gains()
        gains[taken] = -1
        taken.append(int(gains.argmax()))
        design.take(taken[-1])
    return offers[taken]


def connecting_pairs(
    size: int, linked: np.ndarray, asked: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The fewest pairs, none of them in `asked`, that join what the `linked` pairs leave apart.

    Each is between the least compared candidates that will do, so that from nothing they form a chain.
    """
    component, chosen = np.arange(size), []
    for a, b in linked.tolist():
        component[component == component[a]] = component[b]
    compared = np.bincount(asked.ravel(), minlength=size)
    offers = rng.permutation(distinct(np.column_stack(np.triu_indices(size, 1)), asked))
    while len(offers := offers[component[offers[:, 0]] != component[offers[:, 1]]]):
        a, b = offers[compared[offers].sum(axis=1).argmin()]
        component[component == component[a]] = component[b]
        compared[[a, b]] += 1
        chosen.append((a, b))
    return np.array(chosen, np.int64).reshape(-1, 2)


def pool_order(places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows in the order that they join a pool: drawn with chances that fall with their `places`, from 1.

    Far down a long list little is relevant, yet some of it must be judged, or no ranker could be caught
    promoting it.
    """
    return np.argsort(rng.exponential(size=len(places)) * (places + 2) ** _PLACE_POWER)
