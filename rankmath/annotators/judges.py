"""A model judge's answers beside people's. Items and values are as in `agreement`."""

import math
from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.intervals import Estimate, ratio_interval, share_interval


class Comparison(NamedTuple):
    agreement: Estimate  # the chance that an answer of the judge's and one of a person's are the same
    kappa: float
    items: np.ndarray


def compare(
    item: np.ndarray,
    value: np.ndarray,
    query: np.ndarray,
    judge_item: np.ndarray,
    judge_value: np.ndarray,
    *,
    mirrored: bool,
) -> Comparison:
    """Each of people's answers counts once, shared among the judge's answers to its item.

    Kappa is Cohen's, with quadratic weights.
    """
    order = np.argsort(judge_item, kind="stable")
    first, last = (np.searchsorted(judge_item[order], item, side) for side in ("left", "right"))
    own = np.repeat(np.arange(len(item)), last - first)
    theirs = judge_value[order][first[own] + groups.positions(groups.offsets_of(last - first))]
    ours, weight = value[own], 1 / (last - first)[own]
    agreement = share_over_queries(np.isclose(ours, theirs), query[own], weight)
    kappa = math.nan
    if len(own):
        share = weight / weight.sum()
        means = (0.5, 0.5) if mirrored else (share @ ours, share @ theirs)
        by_chance = share @ ((ours - means[0]) ** 2 + (theirs - means[1]) ** 2) + (means[0] - means[1]) ** 2
        if by_chance > 1e-9:
            kappa = float(1 - share @ (ours - theirs) ** 2 / by_chance)
    return Comparison(agreement, kappa, np.unique(item[own]))


def share_over_queries(hits: np.ndarray, query: np.ndarray, weight: np.ndarray | None = None) -> Estimate:
    """The interval is never narrower than Wilson's, since a few queries may well all say the same."""
    weight = np.ones(len(hits)) if weight is None else weight
    found = ratio_interval(np.bincount(query, hits * weight), np.bincount(query, weight))
    if not found.n:
        return found
    low, high = share_interval(np.array(hits @ weight), np.array(weight.sum()))
    return found._replace(low=float(np.fmin(found.low, low)), high=float(np.fmax(found.high, high)))


def order_effects(item: np.ndarray, vote: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the items that have two votes, both for the same candidate: where one stands, and their gap."""
    order = np.argsort(item, kind="stable")
    twice = np.flatnonzero(item[order][1:] == item[order][:-1])
    return order[twice], np.abs(vote[order][twice] - vote[order][twice + 1])
