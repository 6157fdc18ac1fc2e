"""Linear scorers under any loss, along a path of falling penalties."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rankmath import newton
from rankmath.dataset import Dataset
from rankmath.learner import Fitted, MakeLoss, Progress
from rankmath.losses import Loss
from rankmath.scorers import Linear

_MIN_PENALTY = 0.01
_PATH_TOLERANCE = 1e-5
_ADAPTATIONS = 4
_WARM_START_ROWS = 40_000


@dataclass
class LinearLearner:
    make_loss: MakeLoss
    knob: str = "penalty"
    patience: int = 2
    default: float = 10.0
    growth: float = 0.0

    def settings(self, data: Dataset) -> list[float]:
        """Half decades, from a penalty that outweighs all the answers to one that hardly acts."""
        top = int(np.ceil(2 * np.log10(max(data.pairs.weight.sum(), 10.0)))) + 1
        return [10 ** (half / 2) for half in range(top, round(2 * np.log10(_MIN_PENALTY)) - 1, -1)]

    def path(self, data: Dataset, held_inputs: np.ndarray, settings: list[float]) -> Iterator[np.ndarray]:
        loss, weights = self.make_loss(data), None
        for penalty in settings:
            weights = _solve(data.features, loss, penalty, weights, _PATH_TOLERANCE).weights
            yield Linear(weights.astype(np.float32)).score(held_inputs)

    def fit(self, data: Dataset, setting: float, progress: Progress) -> Fitted:
        start = None
        if len(data.features) > 4 * _WARM_START_ROWS:
            part = data.sample(_WARM_START_ROWS, seed=0)
            start = _solve(part.features, self.make_loss(part), setting, None, _PATH_TOLERANCE).weights
        progress(0.2)
        solution = _solve(data.features, self.make_loss(data), setting, start, newton.TOLERANCE)
        return Fitted(Linear(solution.weights), solution.curve, solution.converged)


def _solve(
    inputs: np.ndarray, loss: Loss, penalty: float, start: np.ndarray | None, tolerance: float
) -> newton.Solution:
    solution = newton.minimize(inputs, loss, penalty, start, tolerance=tolerance)
    for done in range(_ADAPTATIONS if loss.adaptive else 0):
        # Weights that follow the order can make the solutions circle, and their running mean settles.
        mean, curve = solution.weights, solution.curve
        loss.adapt(Linear(mean.astype(inputs.dtype)).score(inputs))
        solution = newton.minimize(inputs, loss, penalty, mean, tolerance=tolerance)
        mean = mean + (solution.weights - mean) / (done + 1)
        solution = solution._replace(weights=mean, curve=curve + solution.curve)
    return solution
