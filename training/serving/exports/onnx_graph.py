"""A model as an ONNX graph, with its scaling inside: `features` (candidates × features) in, `scores` out."""

import json
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from rankmath import Ranker
from rankmath.fitting.scaling import INPUT_BOUND, Scaling
from rankmath.fitting.scorers import Linear, Network, Scorer, Trees
from training.serving.exports.trees import highest_left, is_leaf, nodes_of

# Old enough for any runtime still in use.
_OPSETS = {"": 15, "ai.onnx.ml": 2}
_IR_VERSION = 8


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operation: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Adds a node, whose inputs are arrays or the outputs of others, and gives the name of its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operation.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def _constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def onnx_model(ranker: Ranker, name: str) -> bytes:
    graph = _Graph()
    total, *others = [_scores(graph, m.scorer, _scaled(graph, m.scaling)) for m in ranker.members]
    for other in others:
        total = graph.add("Add", total, other)
    flat = graph.add("Reshape", total, np.array([-1]))
    graph.nodes.append(helper.make_node("Cast", [flat], ["scores"], to=TensorProto.FLOAT))
    features = helper.make_tensor_value_info(
        "features", TensorProto.FLOAT, ["candidates", len(ranker.feature_names)]
    )
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["candidates"])
    model = helper.make_model(
        helper.make_graph(graph.nodes, name, [features], [scores], graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="Tiebreak",
    )
    helper.set_model_props(model, {"features": json.dumps(ranker.feature_names)})
    return model.SerializeToString()


def _scaled(graph: _Graph, scaling: Scaling) -> str:
    """The steps of `Scaling`, in the same precision."""
    missing = graph.add("IsNaN", "features")
    values = graph.add("Where", missing, scaling.fill.astype(np.float32), "features")
    if scaling.tail.any():
        # ONNX has no log1p, and in float32 `1 + x` would lose a small x.
        wide = graph.add("Cast", values, to=TensorProto.DOUBLE)
        sizes = graph.add("Div", graph.add("Abs", wide), np.where(scaling.tail > 0, scaling.tail, 1.0))
        logs = graph.add(
            "Cast", graph.add("Log", graph.add("Add", sizes, np.array(1.0))), to=TensorProto.FLOAT
        )
        values = graph.add(
            "Where", scaling.tail > 0, graph.add("Mul", graph.add("Sign", values), logs), values
        )
    values = graph.add("Sub", values, scaling.center.astype(np.float32))
    values = graph.add("Div", values, scaling.scale.astype(np.float32))
    values = graph.add("Clip", values, np.array(-INPUT_BOUND, np.float32), np.array(INPUT_BOUND, np.float32))
    if len(scaling.flagged):
        flags = graph.add("Gather", graph.add("Cast", missing, to=TensorProto.FLOAT), scaling.flagged, axis=1)
        values = graph.add("Concat", values, flags, axis=1)
    return values


def _scores(graph: _Graph, scorer: Scorer, inputs: str) -> str:
    """A column of float64, so that equal candidates still tie wherever they stand in the input."""
    if isinstance(scorer, Trees):
        summed = graph.add(
            "TreeEnsembleRegressor", inputs, domain="ai.onnx.ml", n_targets=1, **_ensemble(scorer)
        )
        return graph.add("Cast", summed, to=TensorProto.DOUBLE)
    values = graph.add("Cast", inputs, to=TensorProto.DOUBLE)
    if isinstance(scorer, Linear):
        return graph.add("MatMul", values, scorer.weights[:, None].astype(np.float64))
    assert isinstance(scorer, Network)
    for depth, (matrix, bias) in enumerate(zip(scorer.matrices, scorer.biases, strict=True)):
        values = graph.add("Relu", values) if depth else values
        values = graph.add(
            "Add", graph.add("MatMul", values, matrix.astype(np.float64)), bias.astype(np.float64)
        )
    return values


def _ensemble(trees: Trees) -> dict[str, Any]:
    by_tree = [nodes_of(trees, root) for root in trees.roots.tolist()]
    nodes = np.concatenate(by_tree)
    tree_ids = np.repeat(np.arange(len(by_tree)), [len(own) for own in by_tree])
    ids = np.zeros(len(trees.left), np.int64)
    ids[nodes] = np.concatenate([np.arange(len(own)) for own in by_tree])
    leaf = is_leaf(trees)[nodes]
    attributes = {
        "nodes_treeids": tree_ids,
        "nodes_nodeids": ids[nodes],
        "nodes_modes": np.where(leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_featureids": np.where(leaf, 0, trees.feature[nodes]),
        "nodes_values": np.where(leaf, 0.0, highest_left(trees)[nodes]),
        "nodes_truenodeids": np.where(leaf, 0, ids[trees.left[nodes]]),
        "nodes_falsenodeids": np.where(leaf, 0, ids[trees.right[nodes]]),
        "target_treeids": tree_ids[leaf],
        "target_nodeids": ids[nodes][leaf],
        "target_ids": np.zeros(leaf.sum(), np.int64),
        "target_weights": trees.value[nodes][leaf],
    }
    return {name: values.tolist() for name, values in attributes.items()}
