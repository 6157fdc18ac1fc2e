"""What goes with a model whose features an engine computed: their definitions, and the search to send."""

from typing import Any

from rankmath.fitting.scorers import Linear
from training.features.engine_search import ESCAPED_QUERY, SOLR, EngineSearch, filled, placeholders_in
from training.serving.exports.elasticsearch import lift_of
from training.serving.served import ServedModel

_EVERYTHING: dict[str, Any] = {"match_all": {}}


def feature_set(model: ServedModel, name: str) -> Any:
    """The body for Solr's feature store, or for a feature set of the LTR plugins."""
    engine, queries = _engine(model), _feature_queries(model)
    if engine.kind == SOLR:
        return [
            {
                "store": name,
                "name": feature,
                "class": "org.apache.solr.ltr.feature.SolrFeature",
                "params": {"q": filled(query, {ESCAPED_QUERY: "${query}"})},
            }
            for feature, query in queries.items()
        ]
    features = [
        {
            "name": feature,
            "params": list(_params(query)),
            "template_language": "mustache",
            # Matches every document, with 0 where the query does not. Some releases of the plugin send a
            # feature that did not match down the wrong branch of a tree.
            "template": {"bool": {"filter": _EVERYTHING, "should": query}},
        }
        for feature, query in queries.items()
    ]
    return {"featureset": {"name": name, "features": features}}


def reranked_search(model: ServedModel, name: str) -> dict[str, Any]:
    """The search, with the model of that name from Solr's model store or from the plugin."""
    engine = _engine(model)
    if engine.kind == SOLR:
        rerank = f"{{!ltr model={name} reRankDocs={engine.top} efi.query=$tiebreak_query}}"
        return engine.search | {"rq": [rerank], "tiebreak_query": [ESCAPED_QUERY]}
    score: dict[str, Any] = {"sltr": {"model": name, "params": _params(_feature_queries(model))}}
    if isinstance(model.ranker.members[0].scorer, Linear):
        # The lift leaves much room, but a linear score has no floor and one below zero fails the search.
        score = {"script_score": {"query": score, "script": {"source": "Math.max(0, _score)"}}}
    return _rescored(engine, [{"rescore_query": score, "query_weight": 0}])


def search_template(model: ServedModel) -> dict[str, Any]:
    """A linear model for OpenSearch or Elasticsearch with no plugin, as the body for `PUT _scripts/NAME`.

    Each feature is a `rescore` stage. A stage's weight may be negative, which a query's score may not, and
    the engine's limit on clauses holds for each stage apart, so a long text does not fail the search.
    """
    (member,), queries = model.ranker.members, _feature_queries(model).values()
    assert isinstance(member.scorer, Linear)
    weights = member.scorer.weights / member.scaling.scale
    # Results beyond the window score 0. Lifting first and subtracting last keeps the others ahead of them.
    constant = max(1.0, float(lift_of(model) - weights @ member.scaling.center))
    terms = sorted(zip(weights.tolist(), queries, strict=True), key=lambda term: -term[0])
    stages = [
        {"rescore_query": _EVERYTHING, "rescore_query_weight": constant, "query_weight": 0},
        *({"rescore_query": query, "rescore_query_weight": weight} for weight, query in terms if weight),
    ]
    paging = {"from": "{{from}}{{^from}}0{{/from}}", "size": "{{size}}{{^size}}10{{/size}}"}
    return {"script": {"lang": "mustache", "source": _rescored(_engine(model), stages) | paging}}


def unrescorable_part(engine: EngineSearch) -> str:
    """The part of a search, if any, beside which a `rescore` is refused or has no say."""
    if engine.kind == SOLR:
        return ""
    by_score = ("_score", ["_score"], [{"_score": "desc"}], [{"_score": {"order": "desc"}}])
    parts = [part for part in ("sort", "collapse") if engine.search.get(part, "_score") not in by_score]
    return parts[0] if parts else ""


def _engine(model: ServedModel) -> EngineSearch:
    assert model.recipe.engine is not None
    return model.recipe.engine


def _feature_queries(model: ServedModel) -> dict[str, Any]:
    queries = _engine(model).feature_queries()
    return {name: queries[name] for name in model.ranker.feature_names}


def _params(template: Any) -> dict[str, str]:
    return {placeholder.strip("{}"): placeholder for placeholder in placeholders_in(template)}


def _rescored(engine: EngineSearch, stages: list[dict[str, Any]]) -> dict[str, Any]:
    own = engine.search.get("rescore", [])
    ours = [{"window_size": engine.top, "query": stage} for stage in stages]
    return engine.search | {"rescore": [*(own if isinstance(own, list) else [own]), *ours]}
