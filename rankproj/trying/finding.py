"""Candidates for text that is no stored query, found where the project's others came from."""

from dataclasses import dataclass, field, replace
from typing import Any

from annotations.data.current_ranking import current_ranking
from annotations.data.documents import current_documents
from annotations.models import Document, Ranking
from connectors.engines.connection import Connection, read_setup, searcher_of
from connectors.models import Engine
from projects.errors import Refusal
from projects.models import Project
from training.features import Recipe
from training.features.engine_search import EngineSearch
from training.features.snapshots import published_snapshots
from training.models import Snapshot
from training.retrieval.starting import DEFAULT_TOP, RANKING, searched_fields
from training.retrieval.stored_index import search_documents
from training.serving.ranking import NEW_QUERY

_ONLY_STORED = "Try a stored query, by its text or its id."


@dataclass(frozen=True)
class Found:
    """`documents` holds each one's content, in the search's order. `features` are by document too."""

    searched: str
    documents: dict[str, dict[str, Any]]
    features: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def find_candidates(project: Project, recipe: Recipe, text: str) -> Found:
    """By the search behind the current ranking where that can be run, or else by another."""
    current = current_ranking(project)
    engines = {engine.name: engine for engine in project.engines.order_by("pk")}
    snapshots = list(published_snapshots(project).filter(engine__in=engines).select_related("ranking"))
    of_current = next((one for one in snapshots if one.ranking == current), None)
    if snapshot := of_current or (snapshots[-1] if snapshots and not _is_built_in(current) else None):
        own = [one for one in snapshots if one.engine == snapshot.engine]
        found = _as_in_snapshot(engines[snapshot.engine], snapshot, own, recipe, text)
    elif engines and not _is_built_in(current):
        searcher = searcher_of(next(iter(engines.values())), hurried=True)
        found = _in_engine(Connection(searcher, read_setup(searcher)), text)
    else:
        found = _in_documents(project, recipe, text)
    if current and not of_current and not _is_built_in(current):
        found.notes.append(
            f"The current ranking, “{current.name}”, covers stored queries only, "
            f"so the model stands beside {found.searched}."
        )
    return found


def _is_built_in(ranking: Ranking | None) -> bool:
    return ranking is not None and ranking.name == RANKING


def _as_in_snapshot(
    engine: Engine, snapshot: Snapshot, every: list[Snapshot], recipe: Recipe, text: str
) -> Found:
    """With the features that the model learned from, whatever has been edited since."""
    logged = {name: query for one in every for name, query in one.features.items()}
    features = {name: query for name, query in logged.items() if name in recipe.inputs}
    engine.top = snapshot.top
    searcher = searcher_of(engine, hurried=True)
    if searcher.client.server.kind != snapshot.kind:
        message = f"“{engine.name}” is no longer a {snapshot.kind} server. Take a snapshot of it first."
        raise Refusal(message, status=409)
    setup = EngineSearch(engine.name, snapshot.kind, snapshot.search, snapshot.top, features)
    found = _in_engine(Connection(searcher, setup), text)
    same_search = {one.ranking.name for one in every if one.search == snapshot.search}
    ranks = [feature.name for feature in recipe.of_kind("rank").values() if feature.source in same_search]
    with_ranks = {
        doc_id: values | dict.fromkeys(ranks, place)
        for place, (doc_id, values) in enumerate(found.features.items(), start=1)
    }
    return replace(found, features=with_ranks)


def _in_engine(connection: Connection, text: str) -> Found:
    engine, results = connection.searcher.engine, connection.results(text)
    fresh = connection.documents(results, engine.shown_fields) if engine.shown_fields else {}
    stored = current_documents(engine.project, [(NEW_QUERY, one.doc_id) for one in results])
    documents = {
        one.doc_id: (version.content if version else {}) | fresh.get(one.doc_id, {})
        for one, version in zip(results, stored, strict=True)
    }
    return Found(f"the engine “{engine.name}”", documents, {one.doc_id: one.features for one in results})


def _in_documents(project: Project, recipe: Recipe, text: str) -> Found:
    if not searched_fields(project) or not Document.objects.visible(project).exists():
        cause = (
            "This project cannot search for new text: it has no search engine, and no documents with text."
        )
        raise Refusal(f"{cause} {_ONLY_STORED}", code="cannot_search", status=409)
    if not recipe.reads_documents:
        cause = "This model ranks only by numbers that came with each candidate, and new text has none."
        raise Refusal(f"{cause} {_ONLY_STORED}", code="cannot_search", status=409)
    notes = ["New text is searched by its words alone, not by meaning."] if project.embedding_model else []
    return Found("the built-in search", search_documents(project, text, DEFAULT_TOP), notes=notes)
