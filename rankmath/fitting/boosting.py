"""Boosted trees: LightGBM grows them from our own forces and curvature, and we keep them as plain arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from rankmath.fitting.dataset import Dataset
from rankmath.fitting.learner import Fitted, MakeLoss, Progress
from rankmath.fitting.scorers import Trees

if TYPE_CHECKING:
    from lightgbm import Booster

_TREES_PER_CHECK = 10
# Below this many values, waking threads costs more than they save.
_THREADED_VALUES = 5_000_000


@cache
def trees_obstacle() -> str:
    """Why trees cannot be grown on this machine, or nothing if they can."""
    try:
        import lightgbm  # noqa: F401
    except OSError:
        return (
            "Trees need the OpenMP library, which LightGBM could not load. Install it and restart: "
            "`brew install libomp` on a Mac, `apt install libgomp1` on Debian, `dnf install libgomp` on RHEL."
        )
    return ""


@dataclass
class TreeLearner:
    make_loss: MakeLoss
    seed: int = 0
    leaves: int = 15
    learning_rate: float = 0.05
    max_trees: int = 600
    random_splits: bool = False
    knob: str = "trees"
    patience: int = 5
    default: float = 50
    growth: float = 0.25

    def settings(self, data: Dataset) -> list[float]:
        return list(range(_TREES_PER_CHECK, self.max_trees + 1, _TREES_PER_CHECK))

    def path(self, data: Dataset, held_inputs: np.ndarray, settings: list[float]) -> Iterator[np.ndarray]:
        scores, scored, rounds = np.zeros(len(held_inputs)), 0, self._rounds(data)
        for _ in settings:
            for _ in range(_TREES_PER_CHECK):
                booster, _ = next(rounds)
            if booster and booster.current_iteration() > scored:
                scores = scores + booster.predict(held_inputs, start_iteration=scored, num_threads=1)
                scored = booster.current_iteration()
            yield scores

    def fit(self, data: Dataset, setting: float, progress: Progress) -> Fitted:
        rounds, curve = self._rounds(data), []
        for done in range(int(setting)):
            booster, loss = next(rounds)
            curve.append(loss)
            progress((done + 1) / setting)
        dumped = booster.dump_model()["tree_info"] if booster else [{"tree_structure": {"leaf_value": 0.0}}]
        return Fitted(_as_arrays([tree["tree_structure"] for tree in dumped]), curve)

    def _rounds(self, data: Dataset) -> Iterator[tuple["Booster | None", float]]:
        """The booster after each round, or None if no input can be split, and the loss before the round."""
        import lightgbm

        loss, parameters, value = self.make_loss(data), self._parameters(data), 0.0

        def forces(scores: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
            nonlocal value
            if scores.any():
                loss.adapt(scores)
            at = loss(scores.astype(np.float32))
            value = at.value / loss.total_weight
            return at.lambdas, loss.diagonal(at)

        table = lightgbm.Dataset(data.features, np.zeros(len(data.features)), params=parameters).construct()
        splittable = any(table.feature_num_bin(column) for column in range(table.num_feature()))
        booster = lightgbm.Booster(parameters, table) if splittable else None
        while True:
            if booster:
                booster.update(fobj=forces)
            yield booster, value

    def _parameters(self, data: Dataset) -> dict[str, Any]:
        rows, columns = data.features.shape
        return {
            "objective": "none",
            "num_leaves": self.leaves,
            "max_depth": 8,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": int(np.clip(rows // 50, 1, 30)),
            "min_data_in_bin": 1 if rows < 1000 else 3,
            "lambda_l2": 5.0,
            "feature_fraction": float(np.clip(2 / np.sqrt(columns), 0.15, 0.8)),
            "extra_trees": self.random_splits,
            "max_bin": 63 if columns > 50 else 255,
            "use_missing": False,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 0 if data.features.size > _THREADED_VALUES else 1,
            "verbosity": -1,
        }


def _as_arrays(trees: list[dict[str, Any]]) -> Trees:
    nodes: list[tuple[int, float, int, int, float]] = []

    def add(node: dict[str, Any]) -> tuple[int, float, int]:
        """Store a subtree, and give its root's number, its mean score and its count of rows."""
        if "leaf_value" in node:
            nodes.append((0, 0.0, len(nodes), len(nodes), node["leaf_value"]))
            return len(nodes) - 1, node["leaf_value"], max(node.get("leaf_count", 1), 1)
        left, left_mean, left_rows = add(node["left_child"])
        right, right_mean, right_rows = add(node["right_child"])
        mean = (left_mean * left_rows + right_mean * right_rows) / (left_rows + right_rows)
        nodes.append((node["split_feature"], float(node["threshold"]), left, right, mean))
        return len(nodes) - 1, mean, left_rows + right_rows

    roots = np.array([add(tree)[0] for tree in trees])
    feature, threshold, left, right, value = map(np.array, zip(*nodes, strict=True))
    return Trees(roots, feature, threshold, left, right, value.astype(np.float64))
