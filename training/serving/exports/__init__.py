"""A model as a file for somewhere else to run."""

from dataclasses import dataclass
from typing import NamedTuple

import orjson

from projects.web.errors import Refusal
from rankmath.fitting.scorers import Network
from training.models import ModelVersion
from training.serving.exports.elasticsearch import elasticsearch_model
from training.serving.exports.solr import solr_model
from training.serving.served import ServedModel, load_model


class Format(NamedTuple):
    label: str
    use: str


FORMATS = {
    "json": Format("Tiebreak JSON", "For Python: rankmath loads it and scores with no server."),
    "onnx": Format("ONNX", "For Vespa, ONNX Runtime and anything else that reads ONNX."),
    "solr": Format("Solr", "For the model store of Solr's learning-to-rank module."),
    "elasticsearch": Format("Elasticsearch", "For the Elasticsearch Learning to Rank plugin."),
    "opensearch": Format("OpenSearch", "For OpenSearch's Learning to Rank plugin."),
}


@dataclass(frozen=True)
class Download:
    filename: str
    content_type: str
    content: bytes


def export_model(version: ModelVersion, format: str) -> Download:
    if format not in FORMATS:
        raise Refusal(
            f"A model has no format {format}. Choose {', '.join(FORMATS)}.", code="not_found", status=404
        )
    model = load_model(version)
    if cause := obstacle(model, format):
        raise Refusal(
            f"{version.name} cannot be exported for {FORMATS[format].label}. {cause} {remedy(model, format)}",
            code="not_exportable",
            status=409,
        )
    name = f"{version.project.slug}-model-{version.number}"
    if format == "onnx":
        from training.serving.exports.onnx_graph import onnx_model  # onnx is slow to load.

        return Download(f"{name}.onnx", "application/octet-stream", onnx_model(model.ranker, name))
    if format == "json":
        computed = [feature.name for feature in model.recipe.features if not feature.is_input]
        data = {"name": name, **model.ranker.to_dict(), "computed_features": computed}
        return Download(f"{name}.json", "application/json", orjson.dumps(data) + b"\n")
    data = solr_model(model.ranker, name) if format == "solr" else elasticsearch_model(model, name)
    return Download(f"{name}-{format}.json", "application/json", orjson.dumps(data) + b"\n")


def obstacle(model: ServedModel, format: str) -> str:
    """Why the model would rank differently there, or nothing if it would not."""
    if format == "json":
        return ""
    ranker = model.ranker
    if ours := [feature.name for feature in model.recipe.features if not feature.is_imported]:
        return f"It uses features that an engine would not have, such as “{ours[0]}”."
    if ranker.within_query:
        return "It standardises features within the query, and an engine scores one document at a time."
    if format == "onnx":
        return ""
    if len(ranker.members) > 1:
        return "It blends several models, and this engine runs one."
    if not ranker.members[0].scaling.is_affine:
        return "It takes logarithms or fills in missing values, which this engine cannot do."
    if format != "solr" and isinstance(ranker.members[0].scorer, Network):
        return "It is a neural network, which this engine has no form for."
    return ""


def remedy(model: ServedModel, format: str) -> str:
    kind = "" if format in ("onnx", "solr") else " --model ranknet"
    command = f"tiebreak train {model.version.project.slug} --for-export{kind}"
    advice = (
        f"Train a {'linear or tree ' if kind else ''}model for export, and ask for it by number: {command}"
    )
    if any(model.recipe.imported):
        return advice
    return f"Import the features that your engine logs. {advice}"
