"""A model for Solr's learning-to-rank module."""

from typing import Any

import numpy as np

from rankmath import Ranker
from rankmath.fitting.scorers import Linear, Network, Trees
from training.serving.exports.trees import highest_left, is_leaf

# Solr adds this to every threshold, in float32.
_SLACK = np.float32(1e-6)


def solr_model(ranker: Ranker, name: str) -> dict[str, Any]:
    (member,), names = ranker.members, ranker.feature_names
    scale = member.scaling.scale
    params: dict[str, Any] = {}
    match member.scorer:
        case Linear(weights):
            kind, params["weights"] = "LinearModel", dict(zip(names, weights.tolist(), strict=True))
        case Network(matrices, biases):
            activations = ["relu"] * (len(matrices) - 1) + ["identity"]
            kind, params["layers"] = (
                "NeuralNetworkModel",
                [
                    {"matrix": matrix.T.tolist(), "bias": bias.tolist(), "activation": activation}
                    for matrix, bias, activation in zip(matrices, biases, activations, strict=True)
                ],
            )
        case Trees() as trees:
            units = _units(trees, len(names))
            kind, params["trees"] = "MultipleAdditiveTreesModel", _trees(trees, names, units)
            scale = scale * units
    features = [
        _feature(*each) for each in zip(names, member.scaling.center.tolist(), scale.tolist(), strict=True)
    ]
    return {
        "class": f"org.apache.solr.ltr.model.{kind}",
        "name": name,
        "features": features,
        "params": params,
    }


def _feature(name: str, center: float, scale: float) -> dict[str, Any]:
    if (center, scale) == (0, 1):
        return {"name": name}
    params = {"avg": repr(center), "std": repr(scale)}
    return {"name": name, "norm": {"class": "org.apache.solr.ltr.norm.StandardNormalizer", "params": params}}


def _units(trees: Trees, feature_count: int) -> np.ndarray:
    """A power of two to divide each feature by, where the slack would drown its tiny thresholds."""
    sizes, smallest = np.abs(trees.threshold), np.ones(feature_count)
    # A threshold nearer to zero than this only tells zero from the rest.
    telling = ~is_leaf(trees) & (sizes > 1e-25)
    np.minimum.at(smallest, trees.feature[telling], sizes[telling])
    return np.where(smallest < 1e-5, 2.0 ** np.floor(np.log2(smallest)), 1.0)


def _trees(trees: Trees, names: tuple[str, ...], units: np.ndarray) -> list[dict[str, Any]]:
    leaf = is_leaf(trees)
    wanted = np.where(leaf, 0, highest_left(trees) / units[trees.feature]).astype(np.float32)
    thresholds = wanted - _SLACK
    while (over := thresholds + _SLACK > wanted).any():
        thresholds[over] = np.nextafter(thresholds[over], np.float32(-np.inf))

    def describe(node: int) -> dict[str, Any]:
        if leaf[node]:
            return {"value": repr(float(trees.value[node]))}
        return {
            "feature": names[trees.feature[node]],
            "threshold": repr(float(thresholds[node])),
            "left": describe(trees.left[node]),
            "right": describe(trees.right[node]),
        }

    return [{"weight": "1.0", "root": describe(root)} for root in trees.roots]
