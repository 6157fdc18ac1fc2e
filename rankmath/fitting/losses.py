"""Pairwise losses. A loss maps scores to a value, λ = ∂loss/∂score for each candidate, and curvature.

A candidate's force is -λ. Arithmetic is in the precision of the scores.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.metrics import measures
from rankmath.pairs import Pairs

# Blocks this small stay in the processor's cache through all the steps of a term.
_BLOCK_PAIRS = 32_768
_BLOCK_VALUES = 250_000
# Whole grades differ by at least 1 in gain. The floor lets ties and near ties train too.
_MIN_GAIN_GAP = 0.5


class Evaluation(NamedTuple):
    """A loss at some scores. `curvature` has an entry for each term, and only its own loss can read it."""

    value: float
    lambdas: np.ndarray
    curvature: np.ndarray


class Loss(ABC):
    total_weight: float
    adaptive = False

    @abstractmethod
    def __call__(self, scores: np.ndarray) -> Evaluation: ...

    @abstractmethod
    def diagonal(self, at: Evaluation) -> np.ndarray:
        """∂²loss/∂score² for each candidate."""

    @abstractmethod
    def hessian(self, at: Evaluation, inputs: np.ndarray) -> np.ndarray:
        """The Hessian in the weights of a linear scorer."""

    def adapt(self, scores: np.ndarray) -> None:  # noqa: B027
        """Refresh whatever an `adaptive` loss takes from the current order and then holds frozen."""


class PairLoss(Loss):
    """A weighted sum over pairs of a function of the gap `d = s_a - s_b` and the target."""

    def __init__(self, pairs: Pairs, row_count: int) -> None:
        pairs = pairs.sorted()
        self.a, self.b, self.row_count = pairs.a, pairs.b, row_count
        self.target, self.weight = pairs.target, pairs.weight
        self.total_weight = float(pairs.weight.sum())
        self._bounds = np.searchsorted(self.a, np.arange(row_count + 1))
        self._leading = np.flatnonzero(np.diff(self._bounds))

    @abstractmethod
    def terms(self, gap: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair's unweighted loss, and its first and second derivative in the gap."""

    def __call__(self, scores: np.ndarray) -> Evaluation:
        self.target = self.target.astype(scores.dtype, copy=False)
        self.weight = self.weight.astype(scores.dtype, copy=False)
        value, (slopes, curvature) = 0.0, np.empty((2, len(self.a)), scores.dtype)
        for start in range(0, len(self.a), _BLOCK_PAIRS):
            block = slice(start, start + _BLOCK_PAIRS)
            weight = self.weight[block]
            gap = scores.take(self.a[block]) - scores.take(self.b[block])
            loss, slope, bend = self.terms(gap, self.target[block])
            value += float((weight * loss).sum())
            np.multiply(weight, slope, out=slopes[block])
            np.multiply(weight, bend, out=curvature[block])
        return Evaluation(value, self._to_rows(slopes, sign_of_b=-1), curvature)

    def _to_rows(self, per_pair: np.ndarray, sign_of_b: int) -> np.ndarray:
        totals = np.zeros(self.row_count, per_pair.dtype)
        np.add.at(totals, self.b, per_pair)
        totals *= sign_of_b
        totals[self._leading] += np.add.reduceat(per_pair, self._bounds[self._leading])
        return totals

    def diagonal(self, at: Evaluation) -> np.ndarray:
        return self._to_rows(at.curvature, sign_of_b=1)

    def hessian(self, at: Evaluation, inputs: np.ndarray) -> np.ndarray:
        """`XᵀLX`, with `L = D - A - Aᵀ` the Laplacian of the pair graph: `M + Mᵀ` for `M = Xᵀ(D/2 - A)X`."""
        from scipy.sparse import csr_array

        half_degree = self.diagonal(at) / 2
        half = np.zeros((inputs.shape[1],) * 2)
        step = _BLOCK_VALUES // inputs.shape[1]
        for start in range(0, self.row_count, step):
            rows, bounds = slice(start, start + step), self._bounds[start : start + step + 1]
            own = slice(bounds[0], bounds[-1])
            shape = (len(bounds) - 1, self.row_count)
            adjacency = csr_array((at.curvature[own], self.b[own], bounds - bounds[0]), shape=shape)
            pulled = adjacency @ inputs
            pulled -= half_degree[rows, None] * inputs[rows]
            half -= inputs[rows].T @ pulled
        return half + half.T


def _softplus(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`log(1 + eˣ)` and its two derivatives, without overflow."""
    small = np.exp(-np.abs(x))
    total = 1 + small
    larger = 1 / total
    return np.log(total) + np.maximum(x, 0), 0.5 + np.copysign(larger - 0.5, x), small * larger * larger


class RankNet(PairLoss):
    """Cross-entropy with a soft target: `t·softplus(-d) + (1-t)·softplus(d)` (Burges et al., 2005)."""

    def terms(self, gap: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        softplus, probability, bend = _softplus(gap)
        return softplus - target * gap, probability - target, bend


class Hinge(PairLoss):
    """`t·max(0, margin - d) + (1-t)·max(0, margin + d)`, its corners rounded over a width of `smoothing`."""

    def __init__(self, pairs: Pairs, row_count: int, margin: float = 1.0, smoothing: float = 0.0) -> None:
        super().__init__(pairs, row_count)
        self.margin, self.smoothing = margin, smoothing

    def terms(self, gap: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        win, lose = self._ramp(self.margin - gap), self._ramp(self.margin + gap)
        return (
            target * win[0] + (1 - target) * lose[0],
            (1 - target) * lose[1] - target * win[1],
            target * win[2] + (1 - target) * lose[2],
        )

    def _ramp(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if not self.smoothing:
            return np.maximum(x, 0), (x > 0).astype(x.dtype), np.zeros_like(x)
        value, slope, bend = _softplus(x / self.smoothing)
        return value * self.smoothing, slope, bend / self.smoothing


class LambdaRank(RankNet):
    """RankNet with each pair weighted by the change in NDCG if the two swapped places (Burges, 2010).

    Each query keeps its total weight. `adapt` sets the weights from an order, and they stay frozen until the
    next call. Before the first, they are those of a random order.
    """

    adaptive = True

    def __init__(self, pairs: Pairs, offsets: np.ndarray, grades: np.ndarray, seed: int = 0) -> None:
        super().__init__(pairs, int(offsets[-1]))
        gain = measures.gains(grades)
        self._offsets, self._pair_offsets = offsets, self._bounds[offsets]
        stake = self.weight * np.fmax(np.abs(gain[self.a] - gain[self.b]), _MIN_GAIN_GAP)
        # As shares of their query's total, since gains on a long scale overflow float32.
        stake /= groups.spread(groups.sums(stake, self._pair_offsets), self._pair_offsets)
        self._stake = stake.astype(np.float32)
        self._query_weight = groups.sums(self.weight, self._pair_offsets)
        self._discounts = measures.discounts(int(np.diff(offsets).max())).astype(np.float32)
        # Tied scores must not be ordered by row, since files are often sorted by grade.
        self._jitter = np.random.default_rng(seed).random(self.row_count) * 1e-7
        self._weigh(self._stake)

    def adapt(self, scores: np.ndarray) -> None:
        discount = self._discounts[groups.ranks(scores + self._jitter, self._offsets)]
        self._weigh(self._stake * np.abs(discount.take(self.a) - discount.take(self.b)))

    def _weigh(self, change: np.ndarray) -> None:
        share = self._query_weight / np.maximum(groups.sums(change, self._pair_offsets), 1e-30)
        self.weight = change * groups.spread(share.astype(np.float32), self._pair_offsets)
