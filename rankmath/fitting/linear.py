"""Linear scorers under any loss, along a path of falling penalties."""

from dataclasses import dataclass

import numpy as np

from rankmath.fitting import newton
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.learner import Fitted, MakeLoss, Path, Progress, no_progress
from rankmath.fitting.losses import Loss
from rankmath.fitting.scorers import Linear

_MIN_PENALTY = 0.01
_PATH_TOLERANCE = 5e-5
_SKETCH_TOLERANCE = 2e-3
_ADAPTATIONS = 4
_SKETCH_ROWS_PER_INPUT = 40
_SKETCH_QUERIES = 40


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

    def paths(self, data: Dataset, masks: list[np.ndarray], settings: list[float]) -> list[Path]:
        return [self._path(*data.hold_out(mask), settings) for mask in masks]

    def _path(self, data: Dataset, held_inputs: np.ndarray, settings: list[float]) -> Path:
        loss, solution = self.make_loss(data), None
        for penalty in settings:
            solution = _solve(data.features, loss, penalty, solution, _PATH_TOLERANCE)
            yield Linear(solution.weights.astype(np.float32)).score(held_inputs)

    def fit(self, data: Dataset, setting: float, progress: Progress = no_progress) -> Fitted:
        loss = self.make_loss(data)
        solution = _solve(data.features, loss, setting, self._sketch(data, loss, setting), newton.TOLERANCE)
        return Fitted(Linear(solution.weights), solution.curve, solution.converged)

    def _sketch(self, data: Dataset, loss: Loss, penalty: float) -> newton.Solution | None:
        """Solve a fraction of the queries. From there, the whole often needs no Hessian of its own."""
        rows, inputs = data.features.shape
        step = min(rows // (_SKETCH_ROWS_PER_INPUT * inputs), data.query_count // _SKETCH_QUERIES, 25)
        if step < 3:
            return None
        part = data.take(np.arange(0, data.query_count, step))
        part_loss = self.make_loss(part)
        if not (share := part_loss.total_weight / loss.total_weight):
            return None
        # More than its share of the penalty, since a fraction of the queries overfits more.
        sketch = _solve(part.features, part_loss, penalty * share**0.5, None, _SKETCH_TOLERANCE)
        return sketch._replace(hessian=None if sketch.hessian is None else sketch.hessian / share)


def _solve(
    inputs: np.ndarray, loss: Loss, penalty: float, guess: newton.Solution | None, tolerance: float
) -> newton.Solution:
    start, hessian = (guess.weights, guess.hessian) if guess else (None, None)
    solution = newton.minimize(inputs, loss, penalty, start, hessian, tolerance=tolerance)
    for done in range(_ADAPTATIONS if loss.adaptive else 0):
        # Weights that follow the order can make the solutions circle, and their running mean settles.
        mean, curve = solution.weights, solution.curve
        loss.adapt(Linear(mean.astype(inputs.dtype)).score(inputs))
        solution = newton.minimize(inputs, loss, penalty, mean, solution.hessian, tolerance=tolerance)
        mean = mean + (solution.weights - mean) / (done + 1)
        solution = solution._replace(weights=mean, curve=curve + solution.curve)
    return solution
