"""Losses that read grades directly. A NaN grade is unjudged, and takes no part."""

import numpy as np

from rankmath import groups
from rankmath.fitting.losses import Evaluation, Loss


class ListNet(Loss):
    """Cross-entropy between the softmax of a query's grades and that of its scores (Cao et al., 2007)."""

    def __init__(self, grades: np.ndarray, offsets: np.ndarray, query_weight: np.ndarray) -> None:
        self._judged = np.flatnonzero(~np.isnan(grades))
        self._offsets = groups.take_rows(offsets, ~np.isnan(grades))
        self._weight = groups.spread(query_weight, self._offsets)
        self._target = np.exp(self._log_softmax(grades[self._judged]))
        self.total_weight = float(self._weight @ self._target)

    def _log_softmax(self, values: np.ndarray) -> np.ndarray:
        values = values - groups.spread(groups.reduce(np.maximum, values, self._offsets), self._offsets)
        return values - np.log(groups.spread(groups.sums(np.exp(values), self._offsets), self._offsets))

    def __call__(self, scores: np.ndarray) -> Evaluation:
        log_chance = self._log_softmax(scores[self._judged])
        lambdas, chance = np.zeros((2, len(scores)), scores.dtype)
        chance[self._judged] = np.exp(log_chance)
        lambdas[self._judged] = self._weight * (chance[self._judged] - self._target)
        return Evaluation(-float((self._weight * self._target) @ log_chance), lambdas, chance)

    def diagonal(self, at: Evaluation) -> np.ndarray:
        diagonal = at.curvature * (1 - at.curvature)
        diagonal[self._judged] *= self._weight
        return diagonal

    def hessian(self, at: Evaluation, inputs: np.ndarray) -> np.ndarray:
        chance, inputs = at.curvature[self._judged, None], inputs[self._judged]
        inputs -= groups.spread(
            groups.sums(chance * inputs, self._offsets).astype(inputs.dtype), self._offsets
        )
        inputs *= np.sqrt(self._weight[:, None] * chance)
        return (inputs.T @ inputs).astype(np.float64)


class Pointwise(Loss):
    """Half the squared error of the scores as grades, after the best constant is added to all of them."""

    def __init__(self, grades: np.ndarray, offsets: np.ndarray, query_weight: np.ndarray) -> None:
        judged = ~np.isnan(grades)
        self._grades = np.nan_to_num(grades)
        self._weight = judged * groups.spread(
            query_weight / np.maximum(groups.sums(judged, offsets), 1), offsets
        )
        self.total_weight = float(self._weight.sum())
        self._share = self._weight / (self.total_weight or 1.0)

    def __call__(self, scores: np.ndarray) -> Evaluation:
        error = scores - self._grades
        error -= self._share @ error
        lambdas = self._weight * error
        return Evaluation(float(lambdas @ error) / 2, lambdas.astype(scores.dtype), self._weight)

    def diagonal(self, at: Evaluation) -> np.ndarray:
        return self._weight * (1 - self._share)

    def hessian(self, at: Evaluation, inputs: np.ndarray) -> np.ndarray:
        inputs = inputs - self._share.astype(inputs.dtype) @ inputs
        inputs *= np.sqrt(self._weight)[:, None]
        return (inputs.T @ inputs).astype(np.float64)
