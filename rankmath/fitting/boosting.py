"""Boosted trees: LightGBM grows them from our own forces and curvature, and we keep them as plain arrays."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from rankmath import groups
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.learner import Fitted, MakeLoss, Path, Progress
from rankmath.fitting.scorers import Trees

if TYPE_CHECKING:
    from lightgbm import Booster
    from lightgbm import Dataset as Table

_TREES_PER_CHECK = 12
# A leaf sums the forces of many rows, so a few pairs for each row tell it as much as all of them.
_PAIRS_PER_ROW = 4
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
    # In cross-validation one tree stands for this many, at that multiple of the learning rate.
    # It must divide the trees between two checks.
    stride: int = 1
    max_trees: int = 600
    random_splits: bool = False
    knob: str = "trees"
    patience: int = 5
    default: float = 50
    growth: float = 0.25

    def settings(self, data: Dataset) -> list[float]:
        return list(range(_TREES_PER_CHECK, self.max_trees + 1, _TREES_PER_CHECK))

    def paths(self, data: Dataset, masks: list[np.ndarray], settings: list[float]) -> list[Path]:
        # Sorting values into bins costs as much as dozens of trees and reads no label, so folds share it.
        table = self._binned(data)
        return [self._path(data, table, mask, settings) for mask in masks]

    def _path(self, data: Dataset, table: "Table | None", mask: np.ndarray, settings: list[float]) -> Path:
        rest, held_inputs = data.hold_out(mask)
        rows = groups.take_queries(data.offsets, ~mask)[0].tolist()
        rounds = self._rounds(rest, table and table.subset(rows), self.learning_rate * self.stride)
        scores, scored = np.zeros(len(held_inputs)), 0
        for _ in settings:
            for _ in range(_TREES_PER_CHECK // self.stride):
                booster, _ = next(rounds)
            if booster and booster.current_iteration() > scored:
                scores = scores + booster.predict(held_inputs, start_iteration=scored, num_threads=1)
                scored = booster.current_iteration()
            yield scores

    def fit(self, data: Dataset, setting: float, progress: Progress) -> Fitted:
        rounds, curve = self._rounds(data, self._binned(data), self.learning_rate), []
        for done in range(int(setting)):
            booster, loss = next(rounds)
            curve.append(loss)
            progress((done + 1) / setting)
        dumped = booster.dump_model()["tree_info"] if booster else [{"tree_structure": {"leaf_value": 0.0}}]
        return Fitted(_as_arrays([tree["tree_structure"] for tree in dumped]), curve)

    def _binned(self, data: Dataset) -> "Table | None":
        """The inputs as LightGBM reads them, or None if none of them can be split."""
        import lightgbm

        labels = np.zeros(len(data.features))
        table = lightgbm.Dataset(data.features, labels, params=self._parameters(data)).construct()
        return table if any(table.feature_num_bin(column) for column in range(table.num_feature())) else None

    def _rounds(
        self, data: Dataset, table: "Table | None", rate: float
    ) -> Iterator[tuple["Booster | None", float]]:
        """The booster after each round, or None without a table, and the loss over the last rounds."""
        import lightgbm

        losses = [self.make_loss(share) for share in _shares_of_pairs(data)]
        turns, values = cycle(losses), deque[float](maxlen=len(losses))

        def forces(scores: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
            loss = next(turns)
            if scores.any():
                loss.adapt(scores)
            at = loss(scores.astype(np.float32))
            values.append(at.value / loss.total_weight)
            return at.lambdas, loss.diagonal(at)

        booster = lightgbm.Booster((table.params or {}) | {"learning_rate": rate}, table) if table else None
        while True:
            if booster:
                booster.update(fobj=forces)
            yield booster, fmean(values or [0.0])

    def _parameters(self, data: Dataset) -> dict[str, Any]:
        rows, columns = data.features.shape
        return {
            "objective": "none",
            "num_leaves": self.leaves,
            "max_depth": 8,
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


def _shares_of_pairs(data: Dataset) -> list[Dataset]:
    """Equal shares of the pairs, each weighted to stand for all. Trees learn from them in turn."""
    count = max(round(len(data.pairs) / (_PAIRS_PER_ROW * len(data.features))), 1)
    pairs = replace(data.pairs, weight=data.pairs.weight * count)
    return [replace(data, pairs=pairs.take(slice(first, None, count))) for first in range(count)]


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
