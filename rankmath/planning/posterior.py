"""A quick linear RankNet with the Laplace approximation of its posterior, for choosing what to ask next."""

from typing import NamedTuple

import numpy as np

from rankmath.fitting import newton
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.losses import RankNet
from rankmath.pairs import Pairs


class Posterior(NamedTuple):
    """The weights are about Gaussian, with mean `weights` and covariance `inv(hessian)`."""

    weights: np.ndarray
    penalty: float
    hessian: np.ndarray  # of the loss and the penalty together


def ranknet_loss(data: Dataset) -> RankNet:
    return RankNet(data.pairs, len(data.features))


def fit_posterior(
    inputs: np.ndarray, offsets: np.ndarray, pairs: Pairs, *, penalty: float, start: np.ndarray | None = None
) -> Posterior:
    """Fit to already scaled `inputs`, from the weights `start`.

    The cost follows the rows that are in pairs, not all rows. With no pairs, the result is the prior.
    """
    no_grades, no_twins = np.full(len(inputs), np.nan), np.arange(len(offsets) - 1)
    data = Dataset(inputs, offsets, pairs.sorted(), no_grades, no_twins).judged()
    loss = ranknet_loss(data)
    solution = newton.minimize(data.features, loss, penalty, start, tolerance=1e-6)
    hessian = loss.hessian(loss(data.features @ solution.weights.astype(np.float32)), data.features)
    return Posterior(solution.weights, penalty, hessian + penalty * np.eye(len(hessian)))
