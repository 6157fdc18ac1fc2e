"""Independent scorers that follow each engine's rules, one document at a time and in float32.

A document is its features by name. One that did not match is absent.
"""

import json

import numpy as np
import onnx
import onnxruntime

F = np.float32


def solr(content, documents):
    model = json.loads(content)
    kind, params = model["class"].removeprefix("org.apache.solr.ltr.model."), model["params"]

    def normalized(feature, document):
        value = F(document.get(feature["name"], 0))
        if "norm" not in feature:
            return value
        assert feature["norm"]["class"] == "org.apache.solr.ltr.norm.StandardNormalizer"
        avg, std = (feature["norm"]["params"][key] for key in ("avg", "std"))
        assert isinstance(avg, str) and isinstance(std, str) and F(std) > 0
        return (value - F(avg)) / F(std)

    def double(number):
        assert isinstance(number, float)
        return F(number)

    def walk(node, values):
        while "feature" in node:
            node = node["left" if values[node["feature"]] <= F(node["threshold"]) + F(1e-6) else "right"]
        return F(node["value"])

    def score(document):
        values = {feature["name"]: normalized(feature, document) for feature in model["features"]}
        if kind == "LinearModel":
            return sum(double(params["weights"][name]) * value for name, value in values.items())
        if kind == "MultipleAdditiveTreesModel":
            return sum(F(tree["weight"]) * walk(tree["root"], values) for tree in params["trees"])
        assert kind == "NeuralNetworkModel"
        outputs = list(values.values())
        for layer in params["layers"]:
            activate = {"identity": F, "relu": lambda value: max(value, F(0))}[layer["activation"]]
            outputs = [
                activate(double(bias) + sum(double(w) * x for w, x in zip(row, outputs, strict=True)))
                for row, bias in zip(layer["matrix"], layer["bias"], strict=True)
            ]
        (output,) = outputs
        return output

    return [score(document) for document in documents]


def elasticsearch(content, documents, unmatched=0):
    """Older plugins give trees 0 for a feature that did not match, and newer ones NaN."""
    model = json.loads(content)["model"]["model"]
    definition = json.loads(model["definition"])

    def value_of(name, document, default):
        value = F(document.get(name, default))
        if standard := model.get("feature_normalizers", {}).get(name, {}).get("standard"):
            assert F(standard["standard_deviation"]) > 0
            return (value - F(standard["mean"])) / F(standard["standard_deviation"])
        return value

    def walk(node, document):
        while "leaf" not in node:
            assert "depth" in node and [child["nodeid"] for child in node["children"]] == [
                node["yes"],
                node["no"],
            ]
            value = value_of(node["split"], document, unmatched)
            yes = node["missing"] == node["yes"] if np.isnan(value) else value < F(node["split_condition"])
            node = node["children"][0 if yes else 1]
        return F(node["leaf"])

    def score(document):
        if model["type"] == "model/linear":
            return sum(F(weight) * value_of(name, document, 0) for name, weight in definition.items())
        assert model["type"] == "model/xgboost+json"
        return sum(walk(tree, document) for tree in definition)

    scores = [score(document) for document in documents]
    assert min(scores) >= 0, "Lucene refuses negative scores"
    return scores


def opensearch(content, documents):
    return elasticsearch(content, documents, unmatched=np.nan)


def onnx_runtime(content, documents):
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content)
    names = json.loads(session.get_modelmeta().custom_metadata_map["features"])
    rows = np.array([[document.get(name, np.nan) for name in names] for document in documents], F)
    return [session.run(["scores"], {"features": row[None]})[0].item() for row in rows]


SCORERS = {"solr": solr, "elasticsearch": elasticsearch, "opensearch": opensearch, "onnx": onnx_runtime}
