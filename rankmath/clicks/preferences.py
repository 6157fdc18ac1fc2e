"""Soft preferences from click rates that are corrected for position."""

from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.fitting.soft_targets import PAIR_BUDGET
from rankmath.pairs import Pairs

# What a result is worth to a search in which it was clicked, put in the cart, or bought.
WORTH = (1, 2, 4)
# A pair has half of its greatest weight once it can be expected to have drawn this many clicks.
_HALFWAY_CLICKS = 1.0
# With many clicks, a target is a share of appeal to this power, and with so many it is halfway there.
_SHARPEST, _CLICKS_TO_SHARPEN = 3.0, 10.0
_MOST_PARTNERS = 12
_TOP_GAIN = 7


class Rates(NamedTuple):
    """For each row: how often it was looked at (`shown × attention`), its clicks, and their worth."""

    looks: np.ndarray
    clicks: np.ndarray
    worth: np.ndarray

    @property
    def appeal(self) -> np.ndarray:
        """The worth of one look. NaN where the row was never shown."""
        return np.divide(self.worth, self.looks, out=np.full(len(self.looks), np.nan), where=self.looks > 0)

    def sureness(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """By how many standard errors `a` has more appeal than `b`."""
        looks, clicks, worth = (part[a] + part[b] for part in self)
        variance = worth**2 / np.maximum(clicks, 1) / looks * (1 / self.looks[a] + 1 / self.looks[b])
        appeal = self.appeal
        return (appeal[a] - appeal[b]) / np.sqrt(np.maximum(variance, 1e-30))


def click_pairs(rates: Rates, offsets: np.ndarray) -> Pairs:
    """Pairs of shown rows. The target is A's share of their joint appeal, and the weight grows with that.

    So the loss is linear in each appeal, and has the right mean even for a query that was searched once
    (Joachims et al., 2017). More looks make the target surer and the weight greater, up to a limit: as with
    grades, a query weighs about as many answers as it has shown rows, however often it is searched.
    """
    a, b, partners = _partners(rates.looks > 0, offsets)
    appeal, query = np.nan_to_num(rates.appeal), groups.query_of_rows(offsets)[a]
    joint = appeal[a] + appeal[b]
    if not joint.any():
        return Pairs.empty()
    click_rate, usual = _usual(rates.clicks, rates.looks, offsets), _usual(rates.worth, rates.looks, offsets)
    expected = 2 * click_rate[query] / (1 / rates.looks[a] + 1 / rates.looks[b])
    weight = joint / usual[query] / partners * expected / (expected + _HALFWAY_CLICKS)
    power = 1 + (_SHARPEST - 1) * expected / (expected + _CLICKS_TO_SHARPEN)
    target = appeal[a] ** power / np.maximum(appeal[a] ** power + appeal[b] ** power, 1e-300)
    return Pairs(a, b, target, weight).take(joint > 0).sorted()


def click_grades(rates: Rates, offsets: np.ndarray) -> np.ndarray:
    """Grades from 0 to 3, whose gains follow appeal. A row with few looks is drawn to its query's mean."""
    if not rates.clicks.any():
        return np.full(len(rates.looks), np.nan)
    click_rate, usual = _usual(rates.clicks, rates.looks, offsets), _usual(rates.worth, rates.looks, offsets)
    prior_looks = groups.spread(_HALFWAY_CLICKS / click_rate, offsets)
    appeal = (rates.worth + groups.spread(usual, offsets) * prior_looks) / (rates.looks + prior_looks)
    known = (rates.looks > 0) & groups.spread(groups.sums(rates.clicks, offsets) > 0, offsets)
    best = groups.spread(groups.reduce(np.maximum, appeal, offsets), offsets)
    return np.where(known, np.log2(1 + _TOP_GAIN * appeal / best), np.nan)


def _usual(amounts: np.ndarray, looks: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each query the amount a look, halfway between its own and that of all queries."""
    own = groups.sums(amounts, offsets) / np.maximum(groups.sums(looks, offsets), 1e-30)
    return (own + amounts.sum() / looks.sum()) / 2


def _partners(shown: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each shown row with the next few in a shuffled ring of its query's, and how many partners it has."""
    rows, bounds = np.flatnonzero(shown), groups.take_rows(offsets, shown)
    rows = rows[np.lexsort((np.random.default_rng(0).random(len(rows)), groups.query_of_rows(bounds)))]
    place, size = groups.positions(bounds), groups.spread(np.diff(bounds), bounds)
    reach = int(np.clip(PAIR_BUDGET // max(len(rows), 1), 1, _MOST_PARTNERS))
    step = np.arange(1, reach + 1)
    # Halfway round an even ring, two rows would each pick the other.
    own, step = np.nonzero(2 * step + (2 * place >= size)[:, None] <= size[:, None])
    other = own - place[own] + (place[own] + step + 1) % size[own]
    return rows[own], rows[other], np.minimum(size[own] - 1, 2 * reach)
