"""Scorers map inputs (candidates × inputs) to scores, and carry λ = ∂loss/∂score back to their parameters."""

from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

_INTEGRATION_STEPS = 32
_NODES_PER_CHUNK = 50_000


@dataclass(frozen=True)
class Linear:
    """`score = inputs · weights`."""

    name: ClassVar[str] = "linear"
    weights: np.ndarray

    def score(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights

    def backward(self, inputs: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
        return lambdas @ inputs

    def contributions(self, inputs: np.ndarray) -> np.ndarray:
        return inputs * self.weights

    def times(self, factor: float) -> "Linear":
        return Linear(self.weights * factor)

    def plus(self, other: "Linear") -> "Linear":
        return Linear(self.weights + other.weights)

    def to_dict(self) -> dict[str, Any]:
        return {"weights": self.weights.tolist()}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Linear":
        return cls(np.array(data["weights"], float))


@dataclass(frozen=True)
class Network:
    """Layers `x @ matrices[i] + biases[i]`, with ReLU after each but the last, which has one output."""

    name: ClassVar[str] = "network"
    matrices: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    @classmethod
    def over(cls, parameters: np.ndarray, widths: list[int]) -> "Network":
        """A network whose layers are views of one flat vector, in the order of `backward`'s gradient."""
        matrices, biases, start = [], [], 0
        for before, after in pairwise(widths):
            layer = parameters[start : start + (before + 1) * after].reshape(before + 1, after)
            matrices.append(layer[:-1])
            biases.append(layer[-1])
            start += layer.size
        return cls(tuple(matrices), tuple(biases))

    def forward(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, then each layer's output."""
        outputs = [inputs]
        for depth, (matrix, bias) in enumerate(zip(self.matrices, self.biases, strict=True), start=1):
            output = outputs[-1] @ matrix
            output += bias
            outputs.append(output if depth == len(self.matrices) else output.clip(0, np.inf, out=output))
        return outputs

    def score(self, inputs: np.ndarray) -> np.ndarray:
        return self.forward(inputs)[-1][:, 0]

    def backward(self, outputs: list[np.ndarray], lambdas: np.ndarray) -> np.ndarray:
        """The flat gradient, from the `outputs` of `forward`."""
        ones = np.ones(len(lambdas), lambdas.dtype)
        layers = zip(outputs, self._slopes(outputs, lambdas), strict=False)
        return np.concatenate([part for x, slope in layers for part in ((x.T @ slope).ravel(), ones @ slope)])

    def _slopes(self, outputs: list[np.ndarray], lambdas: np.ndarray) -> list[np.ndarray]:
        """The loss's slope at each layer, before its activation."""
        slopes = [lambdas[:, None]]
        for matrix, output in zip(self.matrices[:0:-1], outputs[-2:0:-1], strict=True):
            slope = np.dot(slopes[0], matrix.T)
            slope *= output > 0
            slopes.insert(0, slope)
        return slopes

    def contributions(self, inputs: np.ndarray) -> np.ndarray:
        """Integrated gradients from the all-zero input (Sundararajan et al., 2017)."""
        shares = (np.arange(_INTEGRATION_STEPS) + 0.5) / _INTEGRATION_STEPS
        ones = np.ones(len(inputs))
        slope = np.mean([self._slopes(self.forward(inputs * share), ones)[0] for share in shares], axis=0)
        return inputs * (slope @ self.matrices[0].T)

    def times(self, factor: float) -> "Network":
        return Network(
            (*self.matrices[:-1], self.matrices[-1] * factor), (*self.biases[:-1], self.biases[-1] * factor)
        )

    def plus(self, other: "Network") -> "Network":
        """Two networks of one hidden layer, side by side."""
        return Network(
            (
                np.hstack([self.matrices[0], other.matrices[0]]),
                np.vstack([self.matrices[1], other.matrices[1]]),
            ),
            (np.concatenate([self.biases[0], other.biases[0]]), self.biases[1] + other.biases[1]),
        )

    def to_dict(self) -> dict[str, Any]:
        return {"matrices": [m.tolist() for m in self.matrices], "biases": [b.tolist() for b in self.biases]}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Network":
        return cls(*(tuple(np.array(layer, float) for layer in data[key]) for key in ("matrices", "biases")))


@dataclass(frozen=True)
class Trees:
    """A sum of binary trees. `roots` has an entry for each tree, and the other arrays one for each node.

    A candidate goes `left` when `inputs[feature] <= threshold`, else `right`. A leaf is its own left and
    right child. `value` is a leaf's score, or another node's mean score over the training rows below it.
    """

    name: ClassVar[str] = "trees"
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray

    def score(self, inputs: np.ndarray) -> np.ndarray:
        step = max(1, _NODES_PER_CHUNK // len(self.roots))
        scores = np.empty(len(inputs))
        for start in range(0, len(inputs), step):
            scores[start : start + step] = self.value[self._walk(inputs[start : start + step])[-1]].sum(
                axis=1
            )
        return scores

    def _walk(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The node of each candidate in each tree, at each depth."""
        children = np.column_stack([self.left, self.right]).ravel()
        flat, row_starts = inputs.ravel(), np.arange(len(inputs))[:, None] * inputs.shape[1]
        path = [np.tile(self.roots, (len(inputs), 1))]
        while True:
            nodes = path[-1]
            goes_right = flat.take(row_starts + self.feature.take(nodes)) > self.threshold.take(nodes)
            below = children.take(2 * nodes + goes_right)
            if np.array_equal(below, nodes):
                return path
            path.append(below)

    def contributions(self, inputs: np.ndarray) -> np.ndarray:
        """Credit each change of value along a candidate's path to the input that was split on."""
        row_starts = np.arange(len(inputs))[:, None] * inputs.shape[1]
        credit = np.zeros(inputs.size)
        for nodes, below in pairwise(self._walk(inputs)):
            change = self.value[below] - self.value[nodes]
            credit += np.bincount((row_starts + self.feature[nodes]).ravel(), change.ravel(), inputs.size)
        return credit.reshape(inputs.shape)

    def times(self, factor: float) -> "Trees":
        return replace(self, value=self.value * factor)

    def plus(self, other: "Trees") -> "Trees":
        first = len(self.value)
        other = replace(other, roots=other.roots + first, left=other.left + first, right=other.right + first)
        return Trees(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def to_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Trees":
        kinds = {"threshold": np.float64, "value": np.float64}
        return cls(**{f.name: np.array(data[f.name], kinds.get(f.name, np.int64)) for f in fields(cls)})


Scorer = Linear | Network | Trees
SCORERS: dict[str, type[Scorer]] = {Linear.name: Linear, Network.name: Network, Trees.name: Trees}
