"""Whether a model in an engine gives the order that it gives here.

Our side is scored from features that the engine computes now, so an index that has changed since the last
snapshot does not count against the model. Such changes are reported apart.
"""

from collections.abc import Callable
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from annotations.index import load_index
from annotations.models import Query
from connectors.client import ServerFailure
from connectors.engines.installing import saved_store
from connectors.engines.opensearch import OpenSearch
from connectors.engines.searcher import Found
from connectors.engines.solr import Solr
from connectors.engines.targets import Target
from projects.errors import Refusal
from training.features.engine_search import escaped
from training.features.matrix import stored_inputs
from training.serving.exports import exported

MOST_QUERIES = 100
# Engines add in float32, so scores that are this close may swap.
TOLERANCE = 1e-3


class Verification(TypedDict):
    model: int
    name: str
    verified: bool
    queries: int
    same_order: int
    # Queries for which the engine's features are no longer those of the last snapshot.
    changed_queries: int
    verdict: str
    how_to_search: str


class _Served(NamedTuple):
    doc_ids: list[str]
    features: NDArray[np.float32]
    is_whole: bool


def verify(target: Target, progress: Callable[[float], None] = lambda share: None) -> Verification:
    project, ranker = target.model.version.project, target.model.ranker
    queries = (
        Query.objects.visible(project).filter(retired=False).exclude(text="").order_by("split", "twin_key")
    )
    texts = dict(queries.filter(split=Query.Split.TEST).values_list("pk", "text")[:MOST_QUERIES])
    texts = texts or dict(queries.values_list("pk", "text")[:MOST_QUERIES])
    stored = _stored_features(target, list(texts))
    compared, changed, wrong = 0, 0, []
    outcomes = target.connection.searcher.client.each(lambda pk: _served(target, texts[pk]), texts)
    for done, (query_pk, served) in enumerate(outcomes):
        progress(done / len(texts))
        if isinstance(served, ServerFailure):
            raise Refusal(f"“{target.name}” could not be verified. {served}", status=409)
        if served is None or (served.is_whole and len(served.doc_ids) < 2):
            continue
        compared += 1
        if not served.is_whole or _is_out_of_order(ranker.predict(served.features)):
            wrong.append(texts[query_pk])
        before = [stored.get((query_pk, doc_id)) for doc_id in served.doc_ids]
        changed += any(
            old is not None and not np.allclose(old, new, rtol=1e-3)
            for old, new in zip(before, served.features, strict=True)
        )
    problem = _problem(target, compared, wrong)
    verdict = (
        problem
        or f"“{target.name}” gives {target.model.version.name}'s order on all {compared} queries tried."
    )
    if changed:
        verdict += f" The index has changed since the last snapshot, for {changed} of the queries."
    return Verification(
        model=target.model.version.number,
        name=target.name,
        verified=not problem,
        queries=compared,
        same_order=compared - len(wrong),
        changed_queries=changed,
        verdict=verdict,
        how_to_search=_how_to_search(target),
    )


def served_results(target: Target, text: str) -> list[Found]:
    """What a user's search returns once the application uses the model."""
    searcher = target.connection.searcher
    if target.format == "search-template":
        assert isinstance(searcher, OpenSearch)
        return searcher.search_by_template(target.name, {"query": text, "escaped_query": escaped(text)})
    return searcher.search(exported(target.model, "query", target.name), text, {})


def _served(target: Target, text: str) -> _Served | None:
    """None for a text that the engine refuses with no model too."""
    try:
        plain = target.connection.results(text)
    except ServerFailure as failure:
        if failure.reply_status in (400, 500):
            return None
        raise
    doc_ids = list(dict.fromkeys(found.doc_id for found in served_results(target, text)))
    logged = {one.doc_id: one.features for one in plain + target.connection.others(text, doc_ids, plain)}
    names = target.model.ranker.feature_names
    doc_ids = [doc_id for doc_id in doc_ids if doc_id in logged]
    features = np.array([[logged[doc_id][name] for name in names] for doc_id in doc_ids], np.float32)
    return _Served(doc_ids, features.reshape(-1, len(names)), is_whole=len(doc_ids) >= min(len(plain), 2))


def _is_out_of_order(scores: NDArray[np.floating]) -> bool:
    """Whether any result scores clearly higher than one that stands above it."""
    return bool((scores - np.minimum.accumulate(scores)).max() > TOLERANCE)


def _stored_features(target: Target, query_pks: list[int]) -> dict[tuple[int, str], NDArray[np.float32]]:
    index = load_index(target.model.version.project, query_pks=query_pks)
    keys = zip(index.query_pks[index.query_of_row].tolist(), index.doc_ids, strict=True)
    rows = stored_inputs(index, target.model.recipe)
    return {key: row for key, row in zip(keys, rows, strict=True) if not np.isnan(row).any()}


def _problem(target: Target, compared: int, wrong: list[str]) -> str:
    searcher, name = target.connection.searcher, target.name
    if isinstance(searcher, Solr):
        has_model = name in [model["name"] for model in saved_store(searcher, "model")]
        if not has_model or name not in [feature["store"] for feature in saved_store(searcher, "feature")]:
            return (
                f"Solr serves “{name}” but has not saved it, and will lose it at the next reload. SolrCloud "
                "does that to a store of more than 1 MB: delete models that no longer serve."
            )
    if wrong:
        cause = "It may be another model, or have other features."
        if target.format == "opensearch":
            cause += " Use the downloaded feature set: some plugin releases misplace unmatched features."
        return (
            f"“{name}” does not give {target.model.version.name}'s order on {len(wrong)} of {compared} "
            f"queries, such as “{wrong[0][:80]}”. {cause}"
        )
    return (
        "" if compared else "No search both worked and found two results, so there was no order to compare."
    )


def _how_to_search(target: Target) -> str:
    if target.format == "search-template":
        source = str(exported(target.model, "search-template", target.name))
        escaped_too = ', "escaped_query": "ESCAPED TEXT"' if "escaped_query" in source else ""
        body = f'{{"id": "{target.name}", "params": {{"query": "TEXT"{escaped_too}}}}}'
        return f"POST {target.connection.searcher.path}/_search/template {body}"
    search = exported(target.model, "query", target.name)
    if target.format == "solr":
        return f"Add to the search: rq={search['rq'][0]}&tiebreak_query=ESCAPED_TEXT"
    return f"Add the `rescore` of the model's “query” download, with “{target.name}” as its model."
