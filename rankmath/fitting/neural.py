"""The neural RankNet, trained by AdamW on batches of whole queries.

Each candidate is scored once a step, and the loss gathers all its pairs into one λ (Burges, 2010, §2.1).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from rankmath import groups
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.learner import Fitted, MakeLoss, Path, Progress
from rankmath.fitting.scorers import Network
from rankmath.pairs import Pairs

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.999
_MIN_BATCHES = 16
_MAX_EPOCHS = 100


@dataclass
class NetworkLearner:
    make_loss: MakeLoss
    seed: int = 0
    hidden: tuple[int, ...] = (64,)
    learning_rate: float = 0.002
    weight_decay: float = 0.1
    batch_rows: int = 1024
    knob: str = "epochs"
    patience: int = 8
    default: float = 10
    growth: float = 0.0

    def settings(self, data: Dataset) -> list[float]:
        return list(range(1, _MAX_EPOCHS + 1))

    def paths(self, data: Dataset, masks: list[np.ndarray], settings: list[float]) -> list[Path]:
        return [self._path(*data.hold_out(mask), settings) for mask in masks]

    def _path(self, data: Dataset, held_inputs: np.ndarray, settings: list[float]) -> Path:
        for network, _ in islice(self.epochs(data), len(settings)):
            yield network.score(held_inputs)

    def fit(self, data: Dataset, setting: float, progress: Progress) -> Fitted:
        epochs, curve = self.epochs(data), []
        for done in range(int(setting)):
            network, loss = next(epochs)
            curve.append(loss)
            progress((done + 1) / setting)
        return Fitted(network, curve, converged=bool(np.isfinite(curve[-1])))

    def epochs(self, data: Dataset) -> Iterator[tuple[Network, float]]:
        """After each epoch, without end: the mean of the networks it passed through, and its loss."""
        rng = np.random.default_rng(self.seed)
        widths = [data.features.shape[1], *self.hidden, 1]
        parameters = np.zeros(sum((before + 1) * after for before, after in pairwise(widths)), np.float32)
        network = Network.over(parameters, widths)
        for matrix in network.matrices[:-1]:
            matrix[:] = rng.normal(0, len(matrix) ** -0.5, matrix.shape)
        batches = [(batch.features, self.make_loss(batch)) for batch in self.batches(data, rng)]
        total_weight = sum(loss.total_weight for _, loss in batches)
        mean, square, steps = np.zeros_like(parameters), np.zeros_like(parameters), 0
        while True:
            value, visited = 0.0, np.zeros_like(parameters)
            for index in rng.permutation(len(batches)):
                inputs, loss = batches[index]
                outputs = network.forward(inputs)
                at = loss(outputs[-1][:, 0])
                gradient = network.backward(outputs, at.lambdas)
                steps += 1
                mean += (1 - _MOMENTUM) * (gradient - mean)
                square += (1 - _SQUARE_MOMENTUM) * (gradient * gradient - square)
                rate = self.learning_rate * (1 - _SQUARE_MOMENTUM**steps) ** 0.5 / (1 - _MOMENTUM**steps)
                parameters *= 1 - self.learning_rate * self.weight_decay
                parameters -= rate * mean / (np.sqrt(square) + 1e-6)
                visited += parameters
                value += at.value
            yield Network.over(visited / len(batches), widths), value / total_weight

    def batches(self, data: Dataset, rng: np.random.Generator) -> Iterator[Dataset]:
        """Whole queries, shuffled once. Epochs differ only in the order of the batches."""
        data = data.take(rng.permutation(data.query_count))
        first = 0
        for rows, offsets in groups.chunks(
            data.offsets, min(self.batch_rows, len(data.grades) // _MIN_BATCHES)
        ):
            own = data.pairs.take(slice(*np.searchsorted(data.pairs.a, [rows.start, rows.stop])))
            pairs = Pairs(own.a - rows.start, own.b - rows.start, own.target, own.weight)
            twins = data.twins[first : (first := first + len(offsets) - 1)]
            if len(pairs):
                yield Dataset(data.features[rows], offsets, pairs, data.grades[rows], twins)
