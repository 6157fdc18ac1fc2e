"""A quick linear RankNet with the Laplace approximation of its posterior, for choosing what to ask next."""

from typing import NamedTuple

import numpy as np

from rankmath.fitting import cross_validation, newton
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.linear import LinearLearner
from rankmath.fitting.losses import RankNet
from rankmath.pairs import Pairs

_VALIDATION_ROWS = 20_000


class Posterior(NamedTuple):
    """The weights are about Gaussian, with mean `weights` and covariance `inv(hessian)`."""

    weights: np.ndarray
    penalty: float
    hessian: np.ndarray  # of the loss and the penalty together
    converged: bool


def ranknet_loss(data: Dataset) -> RankNet:
    return RankNet(data.pairs, len(data.features))


def fit_posterior(
    inputs: np.ndarray,
    offsets: np.ndarray,
    pairs: Pairs,
    *,
    penalty: float | None = None,
    start: np.ndarray | None = None,
    twins: np.ndarray | None = None,
    seed: int = 0,
) -> Posterior:
    """Fit to already scaled `inputs`, from the weights `start`. Without a `penalty`, cross-validate one.

    The cost follows the rows that are in pairs, not all rows. With no pairs, the result is the prior.
    """
    twins = np.arange(len(offsets) - 1) if twins is None else twins
    data = Dataset(inputs, offsets, pairs.sorted(), np.full(len(inputs), np.nan), twins).judged()
    if penalty is None:
        sample = data.sample(_VALIDATION_ROWS, seed)
        held_loss = ranknet_loss(sample)
        penalty = cross_validation.search(
            LinearLearner(ranknet_loss),
            sample,
            cross_validation.fold_masks(sample, seed),
            lambda scores: held_loss(scores).value / held_loss.total_weight,
        ).setting
    loss = ranknet_loss(data)
    solution = newton.minimize(data.features, loss, penalty, start, tolerance=1e-6)
    hessian = loss.hessian(loss(data.features @ solution.weights.astype(np.float32)), data.features)
    return Posterior(solution.weights, penalty, hessian + penalty * np.eye(len(hessian)), solution.converged)
