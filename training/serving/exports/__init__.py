"""A model as a file for somewhere else to run."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from projects.errors import Refusal
from rankmath.fitting.scorers import Linear, Network
from training.features.engine_search import SOLR
from training.models import ModelVersion
from training.serving.exports.elasticsearch import elasticsearch_model
from training.serving.exports.engine_requests import (
    feature_set,
    reranked_search,
    search_template,
    unrescorable_part,
)
from training.serving.exports.query_blindness import ignores_the_query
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
    "search-template": Format("Search template", "The search with the model in it. It needs no plugin."),
    "features": Format("Feature set", "The features that the model reads, for Solr's store or the plugin."),
    "query": Format("Query", "The search that uses the model once it is in Solr's store or the plugin."),
}
_NEED_AN_ENGINE = ("search-template", "features", "query")


class Obstacle(NamedTuple):
    cause: str
    remedy: str


@dataclass(frozen=True)
class Download:
    filename: str
    content_type: str
    content: bytes


def default_name(version: ModelVersion) -> str:
    return f"{version.project.slug}-model-{version.number}"


def export_model(version: ModelVersion, format: str) -> Download:
    if format not in FORMATS:
        raise Refusal(
            f"A model has no format {format}. Choose {', '.join(FORMATS)}.", code="not_found", status=404
        )
    model, name = load_model(version), default_name(version)
    require_exportable(model, format)
    if format == "onnx":
        from training.serving.exports.onnx_graph import onnx_model  # onnx is slow to load.

        return Download(f"{name}.onnx", "application/octet-stream", onnx_model(model.ranker, name))
    filename = f"{name}.json" if format == "json" else f"{name}-{format}.json"
    return Download(filename, "application/json", orjson.dumps(exported(model, format, name)) + b"\n")


def exported(model: ServedModel, format: str, name: str) -> Any:
    """The JSON of a format that the model has no obstacle to."""
    match format:
        case "json":
            computed = [feature.name for feature in model.recipe.features if not feature.is_input]
            return {"name": name, **model.ranker.to_dict(), "computed_features": computed}
        case "solr":
            return solr_model(model.ranker, name) | ({"store": name} if model.recipe.engine else {})
        case "search-template":
            return search_template(model)
        case "features":
            return feature_set(model, name)
        case "query":
            return reranked_search(model, name)
        case _:
            return elasticsearch_model(model, name)


def formats_for(model: ServedModel) -> list[str]:
    """Those worth offering: with an engine's features, its own; with imported ones, the bare models."""
    if model.recipe.engine is None:
        return [format for format in FORMATS if format not in _NEED_AN_ENGINE]
    kind = model.recipe.engine.kind
    return [*([] if kind == SOLR else ["search-template"]), "features", kind, "query", "json", "onnx"]


def require_exportable(model: ServedModel, format: str) -> None:
    if found := obstacle(model, format):
        raise Refusal(
            f"{model.version.name} cannot be exported for {FORMATS[format].label}. "
            f"{found.cause} {found.remedy}",
            code="not_exportable",
            status=409,
        )


def obstacle(model: ServedModel, format: str) -> Obstacle | None:
    """Why the model would rank differently there, or be of no use there."""
    if format == "json":
        return None
    engine, slug = model.recipe.engine, model.version.project.slug
    snapshot = (
        "Have your engine compute features that match the query, and train on those: "
        f"tiebreak engine {slug} NAME --index INDEX; tiebreak retrieve {slug} --engine NAME; "
        f"tiebreak train {slug} --for-export"
    )
    if format in _NEED_AN_ENGINE and engine is None:
        return Obstacle("Its features did not come from a snapshot of an engine.", snapshot)
    if format == "search-template" and engine and engine.kind == SOLR:
        return Obstacle("Its features are Solr's.", "Take the formats features, solr and query.")
    takes_any_scorer = format in ("onnx", "solr") or (
        format in _NEED_AN_ENGINE and engine and engine.kind == SOLR
    )
    if cause := _limit_of_format(model, format, bool(takes_any_scorer)):
        command = f"tiebreak train {slug} --for-export{'' if takes_any_scorer else ' --model ranknet'}"
        retrain = f"Train a model for export, and ask for it by number: {command}"
        return Obstacle(cause, retrain if any(model.recipe.imported) else snapshot)
    if ignores_the_query(model):
        cause = "None of its features depends on the query, so it would give every search the same order."
        return Obstacle(cause, snapshot)
    if format in ("search-template", "query") and engine and (part := unrescorable_part(engine)):
        return Obstacle(
            f"Its search has a `{part}`, which cannot be rescored.",
            "Take that out of the engine's search, take a snapshot, and train again.",
        )
    return None


def _limit_of_format(model: ServedModel, format: str, takes_any_scorer: bool) -> str:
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
    if not takes_any_scorer and isinstance(ranker.members[0].scorer, Network):
        return "It is a neural network, which this engine has no form for."
    if format == "search-template" and not isinstance(ranker.members[0].scorer, Linear):
        return "It is not linear, so it needs the Learning to Rank plugin."
    return ""
