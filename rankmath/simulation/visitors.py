"""Simulated visitors, who search, look at some of the top results, and click those that appeal."""

import numpy as np

from rankmath import groups
from rankmath.clicks.attention import Showings

PAGE = 10
_STRAY_CLICKS = 0.1
_ORDERS = 8


def appeal_of(grades: np.ndarray) -> np.ndarray:
    """The chance of a click once a result is looked at (Chapelle et al., 2009)."""
    return _STRAY_CLICKS + (1 - _STRAY_CLICKS) * (2**grades - 1) / (2 ** grades.max() - 1)


def simulate_clicks(
    appeal: np.ndarray,
    ranks: np.ndarray,
    offsets: np.ndarray,
    attention: np.ndarray,
    searches: int,
    *,
    drift: float,
    seed: int,
) -> Showings:
    """Each result is a row. The n-th most searched query is searched 1/n as often as the first.

    The engine shows one order after another: `ranks`, each moved by Gaussian noise of deviation `drift`.
    """
    rng = np.random.default_rng(seed)
    popularity = 1 / (1 + rng.permutation(len(offsets) - 1))
    shown = np.zeros((len(ranks), PAGE), np.int64)
    for _ in range(_ORDERS):
        places = groups.ranks(-ranks - rng.normal(0, drift, len(ranks)), offsets)
        traffic = groups.spread(rng.multinomial(searches // _ORDERS, popularity / popularity.sum()), offsets)
        rows = np.flatnonzero(places < PAGE)
        shown[rows, places[rows]] += traffic[rows]
    rows, places = np.nonzero(shown)
    clicks = rng.binomial(shown[rows, places], attention[places] * appeal[rows])
    return Showings(rows, places + 1, shown[rows, places], clicks)
