"""What one way of searching found for a query, and the fusion of several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankmath.metrics.fusion import reciprocal_rank_fusion


class Found(NamedTuple):
    """Documents by their numbers in the corpus."""

    numbers: NDArray[np.int64]
    scores: NDArray[np.float64]

    def best(self, count: int) -> "Found":
        order = np.lexsort([self.numbers, -self.scores])[:count]
        return Found(self.numbers[order], self.scores[order])


def fused(lists: Sequence[Found]) -> Found:
    numbers = np.unique(np.concatenate([found.numbers for found in lists]))
    scores = np.full((len(numbers), len(lists)), np.nan)
    for column, found in enumerate(lists):
        scores[np.searchsorted(numbers, found.numbers), column] = found.scores
    return Found(numbers, reciprocal_rank_fusion(scores, np.array([0, len(numbers)])))
