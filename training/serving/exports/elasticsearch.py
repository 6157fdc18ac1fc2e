"""A model for the Learning to Rank plugins of Elasticsearch and OpenSearch, which share a format.

Lucene refuses a negative score, so a constant is added. That leaves the order as it was.
"""

from typing import Any

import numpy as np
import orjson

from annotations.models import ScoreBlock
from rankmath.fitting.scaling import Scaling
from rankmath.fitting.scorers import Linear, Trees
from training.serving.exports.trees import highest_left, is_leaf, nodes_of
from training.serving.served import ServedModel

# A linear score has no floor. More room than this would cost float32 the digits that keep close scores apart.
_LEAST_LIFT = 64.0
_HEADROOM = 4.0


def elasticsearch_model(model: ServedModel, name: str) -> dict[str, Any]:
    (member,), names = model.ranker.members, model.ranker.feature_names
    center = member.scaling.center
    definition: Any
    if isinstance(member.scorer, Trees):
        kind, definition = "model/xgboost+json", _trees(member.scorer, names, member.scaling)
    else:
        assert isinstance(member.scorer, Linear)
        weights = member.scorer.weights
        kind, definition = "model/linear", dict(zip(names, weights.tolist(), strict=True))
        center = _lifted_center(weights, member.scaling, lift_of(model))
    body = {"type": kind, "definition": orjson.dumps(definition).decode()}
    normalizers = {
        feature: {"standard": {"mean": mean, "standard_deviation": deviation}}
        for feature, mean, deviation in zip(
            names, center.tolist(), member.scaling.scale.tolist(), strict=True
        )
        if (mean, deviation) != (0, 1)
    }
    return {
        "model": {"name": name, "model": body | ({"feature_normalizers": normalizers} if normalizers else {})}
    }


def lift_of(model: ServedModel) -> float:
    """The constant to add to a linear model's scores."""
    (member,) = model.ranker.members
    assert isinstance(member.scorer, Linear)
    blocks = ScoreBlock.objects.filter(ranking__model_version=model.version).values_list("scores", flat=True)
    lowest = np.nanmin(np.frombuffer(b"".join(blocks), "<f8"), initial=0)
    if_missing = -member.scorer.weights * member.scaling.center / member.scaling.scale
    return float(max(_LEAST_LIFT, -_HEADROOM * lowest - np.minimum(if_missing, 0).sum()))


def _lifted_center(weights: np.ndarray, scaling: Scaling, lift: float) -> np.ndarray:
    """There is no intercept, so the constant goes into the mean of the weightiest feature."""
    center, weightiest = scaling.center.copy(), np.argmax(np.abs(weights))
    if weights[weightiest]:
        center[weightiest] -= lift * scaling.scale[weightiest] / weights[weightiest]
    return center


def _trees(trees: Trees, names: tuple[str, ...], scaling: Scaling) -> list[dict[str, Any]]:
    leaf, conditions = is_leaf(trees), np.nextafter(highest_left(trees), np.finfo(np.float32).max)
    zeros = -scaling.center / scaling.scale

    def describe(node: int, ids: dict[int, int], depth: int, lowest: float) -> dict[str, Any]:
        if leaf[node]:
            return {"nodeid": ids[node], "leaf": float(trees.value[node] - lowest)}
        yes, no, feature = int(trees.left[node]), int(trees.right[node]), trees.feature[node]
        return {
            "nodeid": ids[node],
            "depth": depth,
            "split": names[feature],
            "split_condition": float(conditions[node]),
            "yes": ids[yes],
            "no": ids[no],
            # The model was trained with 0 for a missing value.
            "missing": ids[yes if zeros[feature] < conditions[node] else no],
            "children": [describe(child, ids, depth + 1, lowest) for child in (yes, no)],
        }

    described = []
    for root in trees.roots.tolist():
        nodes = nodes_of(trees, root)
        lowest = trees.value[nodes][leaf[nodes]].min()
        described.append(describe(root, {node: n for n, node in enumerate(nodes)}, 0, lowest))
    return described
