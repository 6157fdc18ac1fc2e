"""How well scores foretell votes: pairwise accuracy, log loss and calibration."""

from typing import NamedTuple

import numpy as np

from rankmath.intervals import Estimate, ratio_interval
from rankmath.pairs import Pairs


class CalibrationBin(NamedTuple):
    predicted: float
    observed: Estimate
    votes: float


def pairwise_accuracy(scores: np.ndarray, votes: Pairs, offsets: np.ndarray) -> Estimate:
    """The share of decided votes whose winner scores higher. Equal scores count a half; NaN ranks last."""
    votes = votes.take(votes.target != 0.5)
    scores = np.where(np.isnan(scores), -np.inf, scores)
    above = (scores[votes.a] > scores[votes.b]).astype(float) - (scores[votes.a] < scores[votes.b])
    return _mean(0.5 + above * np.sign(votes.target - 0.5) / 2, votes, offsets)


def log_loss(scores: np.ndarray, votes: Pairs, offsets: np.ndarray) -> Estimate:
    """The mean cross-entropy of the votes, for scores whose gaps are log-odds. A coin scores 0.693."""
    votes, gap = _gaps(scores, votes)
    return _mean(np.logaddexp(0, gap) - votes.target * gap, votes, offsets, top=np.inf)


def calibration(scores: np.ndarray, votes: Pairs, offsets: np.ndarray, bins: int = 5) -> list[CalibrationBin]:
    """Predicted against observed preference for the higher-scored side, in equal steps from ½ to 1."""
    votes, gap = _gaps(scores, votes)
    predicted = 1 / (1 + np.exp(-np.abs(gap)))
    observed = 0.5 + np.sign(gap) * (votes.target - 0.5)
    step = np.minimum(((predicted - 0.5) * 2 * bins).astype(np.int64), bins - 1)
    return [
        CalibrationBin(
            float(np.average(predicted[inside], weights=votes.weight[inside])),
            _mean(observed[inside], votes.take(inside), offsets),
            float(votes.weight[inside].sum()),
        )
        for inside in (step == number for number in np.unique(step))
    ]


def _gaps(scores: np.ndarray, votes: Pairs) -> tuple[Pairs, np.ndarray]:
    gap = scores[votes.a].astype(np.float64) - scores[votes.b]
    return votes.take(np.isfinite(gap)), gap[np.isfinite(gap)]


def _mean(values: np.ndarray, votes: Pairs, offsets: np.ndarray, top: float = 1) -> Estimate:
    query = votes.queries(offsets)
    return ratio_interval(
        np.bincount(query, values * votes.weight), np.bincount(query, votes.weight), (0, top)
    )
