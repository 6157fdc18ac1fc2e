"""Greedy I-optimal design: which comparison would most lower the variance of the score gaps that matter."""

import numpy as np


class Design:
    """Comparisons on offer, under weights that are Gaussian with covariance `Σ`.

    A comparison is a difference `d` of two candidates' inputs, and its answer has Fisher information `v`
    about the gap. With `M` the second moment of the differences that matter, an answer lowers `trace(MΣ)` by
    `v · dᵀΣMΣd / (1 + v · dᵀΣd)`, whatever the answer is. So a whole batch can be chosen ahead, and each
    choice lowers the worth of those like it.
    """

    def __init__(
        self, differences: np.ndarray, information: np.ndarray, covariance: np.ndarray, matters: np.ndarray
    ) -> None:
        self._differences, self._noise = differences.astype(np.float32, copy=False), 1 / information
        self._covariance, self._matters = covariance.astype(np.float32), matters.astype(np.float32)
        moves = self._differences @ self._covariance
        self._variance = np.einsum("ij,ij->i", moves, self._differences)
        self._reach = np.einsum("ij,ij->i", moves @ self._matters, moves)

    def gains(self) -> np.ndarray:
        """How far an answer to each comparison would lower `trace(MΣ)`."""
        return np.maximum(self._reach, 0) / (self._noise + self._variance)

    def take(self, chosen: int) -> None:
        """Count on an answer to this comparison (the Sherman-Morrison update)."""
        move = self._covariance @ self._differences[chosen]
        move /= np.sqrt(self._noise[chosen] + self._variance[chosen])
        felt = self._matters @ move
        shared = self._differences @ move
        self._reach -= shared * (2 * (self._differences @ (self._covariance @ felt)) - shared * (move @ felt))
        self._variance -= shared * shared
        self._covariance -= np.outer(move, move)
