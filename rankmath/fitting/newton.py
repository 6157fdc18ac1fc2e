"""Minimising a loss plus `penalty/2 · |w|²` over the weights of a linear scorer.

A Hessian costs several gradients, so Newton's method keeps one for as long as it gives fast progress, and
corrects it with L-BFGS's updates in between. With many inputs it never forms one, which leaves plain L-BFGS.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from rankmath.fitting.losses import Evaluation, Loss
from rankmath.fitting.scorers import Linear

MAX_NEWTON_INPUTS = 600
TOLERANCE = 5e-7
_HISTORY = 20
_HALVINGS = 30
# The Hessian is renewed when a step leaves more than this share of the remaining fall.
_SLOW_PROGRESS = 0.3


class Solution(NamedTuple):
    weights: np.ndarray
    objective: float
    converged: bool
    curve: list[float]  # the loss for each unit of weight, at the start and after each step
    hessian: np.ndarray | None  # the loss's, as last formed: a guess for a similar problem


class _Point(NamedTuple):
    weights: np.ndarray
    objective: float
    gradient: np.ndarray
    evaluation: Evaluation


def minimize(
    inputs: np.ndarray,
    loss: Loss,
    penalty: float,
    start: np.ndarray | None = None,
    hessian: np.ndarray | None = None,
    *,
    tolerance: float = TOLERANCE,
    max_steps: int = 1000,
) -> Solution:
    """Stop with the first step that should lower the objective by less than `tolerance` of it.

    `start` and `hessian` are guesses at the weights, and at the loss's Hessian there.
    """

    def evaluate(weights: np.ndarray) -> _Point:
        scorer = Linear(weights.astype(inputs.dtype))
        at = loss(scorer.score(inputs))
        gradient = scorer.backward(inputs, at.lambdas) + penalty * weights
        return _Point(weights, at.value + penalty / 2 * float(weights @ weights), gradient, at)

    point = evaluate(np.zeros(inputs.shape[1]) if start is None else np.asarray(start, np.float64))
    newton = inputs.shape[1] <= MAX_NEWTON_INPUTS
    rounding = 8 * float(np.finfo(inputs.dtype).eps)
    history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_HISTORY)
    inverse = None if hessian is None else _invert(hessian, penalty)
    last_fall, converged, values = np.inf, False, [point.evaluation.value]
    for _ in range(max_steps):
        direction = _direction(point.gradient, inverse, history)
        fall = -float(direction @ point.gradient) / 2
        # L-BFGS knows little of the flattest directions, and so underrates what is left.
        negligible = tolerance * point.objective * (1 if newton else 1e-3)
        if newton and (inverse is None or not 0 <= fall <= max(_SLOW_PROGRESS * last_fall, negligible)):
            hessian = loss.hessian(point.evaluation, inputs)
            inverse = _invert(hessian, penalty)
            history.clear()
            direction = -inverse @ point.gradient
            fall = -float(direction @ point.gradient) / 2
        if converged := abs(fall) <= negligible:
            point = point._replace(weights=point.weights + direction, objective=point.objective - fall)
            break
        for halvings in range(_HALVINGS):
            size = 0.5**halvings
            trial = evaluate(point.weights + size * direction)
            if trial.objective <= point.objective * (1 + rounding) - 2e-4 * size * fall:
                break
        else:
            break
        step, change = trial.weights - point.weights, trial.gradient - point.gradient
        if step @ change > 0:
            history.append((step, change))
        point, last_fall = trial, 0.0 if halvings else fall
        values.append(point.evaluation.value)
    curve = [value / (loss.total_weight or 1.0) for value in values]
    return Solution(point.weights, point.objective, converged, curve, hessian)


def _invert(hessian: np.ndarray, penalty: float) -> np.ndarray:
    # Rounding in a float32 Hessian can outweigh a small penalty where inputs are collinear.
    floor = 1e-6 * np.abs(np.diag(hessian)) + max(penalty, 1e-12)
    try:
        np.linalg.cholesky(hessian + np.diag(floor))
    except np.linalg.LinAlgError:
        floor += -2 * np.linalg.eigvalsh(hessian)[0]
    return np.linalg.inv(hessian + np.diag(floor))


def _direction(
    gradient: np.ndarray, inverse: np.ndarray | None, history: deque[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """L-BFGS's two-loop recursion (Nocedal and Wright, algorithm 7.4), around `inverse` if there is one."""
    direction, shares = -gradient, []
    for step, change in reversed(history):
        shares.append(step @ direction / (step @ change))
        direction = direction - shares[-1] * change
    if inverse is not None:
        direction = inverse @ direction
    elif history:
        step, change = history[-1]
        direction = direction * (step @ change / (change @ change))
    else:
        direction = direction / max(float(np.linalg.norm(gradient)), 1.0)
    for (step, change), share in zip(history, reversed(shares), strict=True):
        direction = direction + step * (share - change @ direction / (step @ change))
    return direction
