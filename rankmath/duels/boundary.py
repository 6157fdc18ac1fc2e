"""When a duel's interval is worked out, and how wide it must be to hold at all those times at once.

A *look* comes after a fixed number of pairs, whoever asks and however often. At each, the lead in standard
errors is close to Gaussian, and the looks are correlated as points of a random walk are. Every look but the
last uses one threshold (Pocock, 1977). The last gets what the others have left of the 5%, which is most of it
in a short duel.
"""

from functools import lru_cache
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from rankmath.intervals import LEVEL, NORMAL_QUANTILE

FIRST_LOOK = 40
GROWTH = 1.05
# Over the looks of the longest duel, a walk with no drift passes this just under 5% of the time.
THRESHOLD = 3.0
_CELLS = 200
_EDGES = np.linspace(-THRESHOLD, THRESHOLD, _CELLS + 1)


class Looks(NamedTuple):
    pairs: np.ndarray
    thresholds: np.ndarray  # in standard errors


def plan_looks(pair_count: int) -> Looks:
    """The looks of a duel that has this many pairs to ask."""
    pairs = [min(FIRST_LOOK, pair_count)]
    while pairs[-1] < pair_count:
        pairs.append(min(ceil(pairs[-1] * GROWTH), pair_count))
    return Looks(np.array(pairs), np.append(np.full(len(pairs) - 1, THRESHOLD), _last_threshold(pairs)))


def _last_threshold(pairs: list[int]) -> float:
    if len(pairs) == 1:
        return NORMAL_QUANTILE
    within = 2 * np.cumsum(_unstopped(tuple(pairs))[_CELLS // 2 :])
    return float(np.interp(LEVEL, within, _EDGES[_CELLS // 2 + 1 :]))


@lru_cache(maxsize=512)
def _unstopped(pairs: tuple[int, ...]) -> np.ndarray:
    """For each cell of a grid, the chance that a walk with no drift gets there through all these looks."""
    from scipy.special import ndtr

    if len(pairs) == 1:
        return np.diff(ndtr(_EDGES))
    kept, centres = sqrt(pairs[-2] / pairs[-1]), (_EDGES[1:] + _EDGES[:-1]) / 2
    below = ndtr((_EDGES - kept * centres[:, None]) / sqrt(1 - kept**2))
    return _unstopped(pairs[:-1]) @ np.diff(below)
