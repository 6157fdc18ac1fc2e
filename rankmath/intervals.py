"""Means over queries with their 95% intervals, and paired comparisons. NaN marks a query left out."""

import math
from typing import NamedTuple

import numpy as np

LEVEL = 0.95
NORMAL_QUANTILE = 1.959964  # leaves 2.5% in each tail
TIE_TOLERANCE = 1e-9


class Estimate(NamedTuple):
    """A figure and its interval. What cannot be known is NaN."""

    mean: float
    low: float
    high: float
    n: int


class PairedTest(NamedTuple):
    """How far one ranking is ahead of another on the same queries."""

    difference: float
    low: float
    high: float
    p_value: float
    wins: int
    ties: int
    losses: int
    deviation: float  # of the per-query differences

    @property
    def queries(self) -> int:
        return self.wins + self.ties + self.losses


def mean_interval(values: np.ndarray, bounds: tuple[float, float] = (-math.inf, math.inf)) -> Estimate:
    """The mean with Student's t interval, kept within `bounds`."""
    from scipy.special import stdtrit

    values = np.asarray(values, dtype=np.float64)
    values = values[~np.isnan(values)]
    n = len(values)
    mean = float(values.mean()) if n else math.nan
    if n < 2:
        return Estimate(mean, math.nan, math.nan, n)
    margin = float(stdtrit(n - 1, (1 + LEVEL) / 2) * values.std(ddof=1)) / math.sqrt(n)
    return Estimate(mean, max(mean - margin, bounds[0]), min(mean + margin, bounds[1]), n)


def ratio_interval(totals: np.ndarray, counts: np.ndarray, bounds: tuple[float, float] = (0, 1)) -> Estimate:
    """`sum(totals) / sum(counts)`, given for each query, since one query's votes are not independent."""
    totals, counts = totals[counts > 0], counts[counts > 0]
    if not len(counts):
        return Estimate(math.nan, math.nan, math.nan, 0)
    ratio = totals.sum() / counts.sum()
    return mean_interval(ratio + (totals - ratio * counts) / counts.mean(), bounds)


def share_interval(hits: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval for each share `hits / trials`: 0 to 1 where there are no trials."""
    z = NORMAL_QUANTILE
    centre = (hits + z**2 / 2) / (trials + z**2)
    spread = np.maximum(hits * (trials - hits), 0) / np.maximum(trials, TIE_TOLERANCE)
    margin = z * np.sqrt(spread + z**2 / 4) / (trials + z**2)
    return np.clip(centre - margin, 0, 1), np.clip(centre + margin, 0, 1)


def paired_test(first: np.ndarray, second: np.ndarray) -> PairedTest:
    """The two-sided paired t-test of `first - second`, over the queries that both score from 0 to 1."""
    from scipy.special import stdtr

    differences = np.asarray(first, dtype=np.float64) - second
    differences = differences[~np.isnan(differences)]
    differences[np.abs(differences) < TIE_TOLERANCE] = 0
    mean, low, high, n = mean_interval(differences, (-1, 1))
    deviation = float(differences.std(ddof=1)) if n > 1 else math.nan
    if deviation == 0:
        p_value = 1.0 if mean == 0 else 0.0
    else:
        p_value = float(2 * stdtr(n - 1, -abs(mean) * math.sqrt(n) / deviation))
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    return PairedTest(mean, low, high, p_value, wins, n - wins - losses, losses, deviation)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction: the chance of any false verdict among all the comparisons stays at the level."""
    p_values = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return corrected
