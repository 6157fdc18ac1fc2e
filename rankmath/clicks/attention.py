"""How attention falls with position, under the position-based model (Craswell et al., 2008).

A result is clicked with the chance `attention[position] × appeal[result]`. Only a result that was shown at
several positions tells the two apart (Agarwal et al., 2019). Given its total, its clicks fall on those
positions in proportion to `shown × attention`, whatever its appeal. That likelihood is maximised under a
prior around a power law, which decides wherever the log does not.
"""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from rankmath.intervals import NORMAL_QUANTILE

# Deviations of the prior: of the power law's exponent, and of the curve's drift from it.
_EXPONENT_DEVIATION, _DRIFT = 0.25, 0.15
_USUAL_EXPONENT, _STEEPEST = 1.0, 2.5
# A position is measured where the log has shrunk the prior's deviation to this share.
_MEASURED = 0.5
_FEWEST_RESULTS = 5
_MOST_STEPS = 50


@dataclass(frozen=True)
class Showings:
    """Result `result[i]`, a document for a query, was `shown[i]` times at `position[i]`, from 1."""

    result: np.ndarray
    position: np.ndarray
    shown: np.ndarray
    clicks: np.ndarray

    def take(self, chosen: np.ndarray) -> "Showings":
        return Showings(*(getattr(self, field.name)[chosen] for field in fields(self)))


class Attention(NamedTuple):
    """For each position from 1, as a share of the first's, with a 95% interval."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray
    measured: np.ndarray
    # Where it is not measured, attention is assumed to be `position ** -exponent`.
    exponent: float


def estimate_attention(showings: Showings, positions: int) -> Attention:
    exponent, depth = assumed_exponent(showings), np.log(np.arange(1, positions + 1))
    covariance = _EXPONENT_DEVIATION**2 * np.outer(depth, depth) + _DRIFT**2 * np.minimum.outer(depth, depth)
    logs, deviation = -exponent * depth, np.sqrt(covariance.diagonal())
    measured = np.zeros(positions, bool)
    if len((moved := _moved(showings)).result):
        logs, narrowed = _most_likely(moved, logs, covariance)
        measured, deviation = narrowed < _MEASURED * deviation, narrowed
        measured[0] = measured.any()
    margin = NORMAL_QUANTILE * deviation
    return Attention(np.exp(logs), np.exp(logs - margin), np.exp(logs + margin), measured, exponent)


def assumed_exponent(showings: Showings) -> float:
    """The gentler of the falls in each position's mean click rate and in its best rates, or else 1.

    Both overstate the fall in attention, since worse results are put lower. The best rates do so less where
    the ranking is good, and are `E[rate³] / E[rate²]`. Each moment has an unbiased estimate however few the
    showings: the chance that three of them, or two, were all clicked.
    """
    often = showings.take(showings.shown >= 3)
    shown, clicks = often.shown.astype(np.float64), often.clicks.astype(np.float64)
    two = clicks * (clicks - 1) / (shown * (shown - 1))
    of_best = _fall(often, two * (clicks - 2) / (shown - 2), two)
    of_all = _fall(showings, showings.clicks / showings.shown, np.ones(len(showings.shown)))
    gentler = min(of_best, of_all)
    return float(np.clip(gentler, 0, _STEEPEST)) if gentler < np.inf else _USUAL_EXPONENT


def _fall(showings: Showings, above: np.ndarray, below: np.ndarray) -> float:
    """The exponent with which `E[above] / E[below]` falls over positions, drawn toward the usual one.

    Infinite where the clicks are too few to tell.
    """
    # Frequent queries are surer, but a few of them must not stand for all.
    weight = showings.shown / (showings.shown + 100)
    aboves, belows, squares = (
        np.bincount(showings.position, terms)
        for terms in (weight * above, weight * below, (weight * above) ** 2)
    )
    # The number of results that each position's figure rests on, in effect.
    results = aboves**2 / np.maximum(squares, 1e-300)
    seen = np.flatnonzero(results >= _FEWEST_RESULTS)
    if len(seen) < 2:
        return np.inf
    results = results[seen]
    depth = np.log(seen) - np.average(np.log(seen), weights=results)
    fall, information = -(results * depth) @ np.log(aboves[seen] / belows[seen]), results @ depth**2
    return (fall + _USUAL_EXPONENT) / (information + 1)


def _moved(showings: Showings) -> Showings:
    """Those of results that were clicked, and were shown at more than one position."""
    places, clicks = np.bincount(showings.result), np.bincount(showings.result, showings.clicks)
    return showings.take(((places > 1) & (clicks > 0))[showings.result])


def _most_likely(moved: Showings, mean: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of attention by Newton's method, and its deviation by Laplace's approximation."""
    from scipy.sparse import csr_array

    result, place = np.unique(moved.result, return_inverse=True)[1], moved.position - 1
    totals, observed = np.bincount(result, moved.clicks), np.bincount(place, moved.clicks, len(mean))
    # The first position's attention is 1 by definition.
    precision, logs = np.linalg.inv(covariance[1:, 1:]), mean.copy()
    for _ in range(_MOST_STEPS):
        looks = moved.shown * np.exp(logs)[place]
        shares = looks / np.bincount(result, looks)[result]
        expected = np.bincount(place, shares * totals[result], len(mean))
        spread = csr_array((shares * np.sqrt(totals)[result], (result, place)), (len(totals), len(mean)))
        curvature = (np.diag(expected) - (spread.T @ spread).toarray())[1:, 1:] + precision
        step = np.linalg.solve(curvature, (observed - expected)[1:] - precision @ (logs - mean)[1:])
        longest = np.abs(step).max()
        logs[1:] += step / max(2 * longest, 1)
        if longest < 1e-6:
            break
    return logs, np.sqrt(np.append(0, np.linalg.inv(curvature).diagonal()))
