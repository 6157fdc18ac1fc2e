"""Ordering one query's candidates, stored or new, with a model."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotations.data.documents import current_documents
from annotations.index import load_index
from annotations.models import Query
from projects.errors import Refusal
from projects.models import Project
from training.features import Recipe
from training.features.batch import BATCH_CHARACTERS, Batch, Content, characters_of, spans_within
from training.features.computing import EMBEDDED_DOCUMENTS, batch_size, derive, fill_from_content
from training.features.matrix import stored_inputs
from training.serving.candidates import Sent, given_features, problem
from training.serving.served import ServedModel

# The most candidates × features that a request may ask to have explained.
EXPLAINED_VALUES = 500_000
# No query has this key, so only documents that serve every query are found under it.
NEW_QUERY = 0
# For a long list. Each holds a batch in memory, and takes a core from other requests.
_THREADS = 2


@dataclass(frozen=True)
class _Stored:
    """A query's own candidates, with their imported values."""

    query_pk: int
    text: str
    doc_ids: list[str]
    inputs: NDArray[np.float32]


@dataclass(frozen=True)
class Scored:
    """A row for each candidate, in the order given. `parts` are each feature's part in each score."""

    doc_ids: list[str]
    scores: list[float]
    values: NDArray[np.float32]
    parts: NDArray[np.float64] | None

    def best_first(self) -> list[int]:
        return sorted(range(len(self.scores)), key=lambda row: (-self.scores[row], self.doc_ids[row]))

    def missing(self, recipe: Recipe) -> list[str]:
        """The features that no candidate has."""
        columns = np.flatnonzero(np.isnan(self.values).all(axis=0) & bool(self.doc_ids))
        return [recipe.names[column] for column in columns]


def rank(
    project: Project,
    model: ServedModel,
    *,
    query_id: str | None = None,
    query: str | None = None,
    candidates: list[Sent] | None = None,
    explain: bool = False,
) -> dict[str, Any]:
    """What `rank/` answers: the candidates, best first."""
    most = EXPLAINED_VALUES // len(model.recipe.names) if explain else None
    scored = score(
        project, model, query_id=query_id, query=query, candidates=candidates, explain=explain, most=most
    )
    order = scored.best_first()
    results: list[dict[str, Any]] = [
        {"doc_id": scored.doc_ids[row], "rank": place, "score": scored.scores[row]}
        for place, row in enumerate(order, start=1)
    ]
    if scored.parts is not None:
        for result, row in zip(results, order, strict=True):
            result["explanation"] = _explanation(
                model.recipe, scored.scores[row], scored.values[row], scored.parts[row]
            )
    return {
        "model": model.version.number,
        "results": results,
        "missing_features": scored.missing(model.recipe),
    }


def score(
    project: Project,
    model: ServedModel,
    *,
    query_id: str | None = None,
    query: str | None = None,
    candidates: list[Sent] | None = None,
    explain: bool = False,
    most: int | None = None,
) -> Scored:
    """Of the `candidates`, or else all of a stored query's. More than the `most` are refused.

    A stored query's whole list is always scored, since a model may standardise within it.
    """
    recipe, stored = model.recipe, _load_stored(project, model.recipe, query_id)
    sent = candidates or [Sent(doc_id) for doc_id in stored.doc_ids]
    if most is not None and len(sent) > most:
        raise Refusal(
            f"This model explains up to {most:,} candidates at a time.", code="too_large", status=413
        )
    # Sorted, as stored candidates are, so that the order of a request cannot reach the last digit of a score.
    new = sorted({candidate.doc_id for candidate in sent}.difference(stored.doc_ids))
    if recipe.embedding_model and len({*new, *(c.doc_id for c in sent if c.fields)}) > EMBEDDED_DOCUMENTS:
        message = f"A model with embeddings takes up to {EMBEDDED_DOCUMENTS} new candidates at a time."
        raise Refusal(message, code="too_large", status=413)
    row_of = {doc_id: row for row, doc_id in enumerate([*stored.doc_ids, *new])}
    rows = np.array([row_of[candidate.doc_id] for candidate in sent], np.int64)
    values = _features(project, recipe, stored, query, sent, rows, list(row_of))

    ranker, asked, parts = model.ranker, values[rows], None
    if explain:
        # Only a model that looks at the list needs the rows that were not asked for.
        parts = ranker.explain(values)[rows] if ranker.within_query else ranker.explain(asked)
    return Scored(
        [candidate.doc_id for candidate in sent], ranker.predict(values)[rows].tolist(), asked, parts
    )


def _load_stored(project: Project, recipe: Recipe, query_id: str | None) -> _Stored:
    if query_id is None:
        return _Stored(NEW_QUERY, "", [], np.empty((0, len(recipe.names)), np.float32))
    found = Query.objects.visible(project).filter(query_id=query_id).values_list("pk", "text").first()
    if not found:
        message = f"There is no query {query_id} in this project. For a new query, leave query_id out."
        raise Refusal(message, code="not_found", status=404)
    index = load_index(project, query_pks=[found[0]])
    return _Stored(*found, index.doc_ids, stored_inputs(index, recipe))


def _features(
    project: Project,
    recipe: Recipe,
    stored: _Stored,
    query: str | None,
    sent: list[Sent],
    rows: NDArray[np.int64],
    doc_ids: list[str],
) -> NDArray[np.float32]:
    """A row for each of `doc_ids`. What was sent takes the place of what is stored or computed."""
    sent_values, given = given_features(project, recipe, sent)
    values = np.full((len(doc_ids), len(recipe.names)), np.nan, np.float32)
    values[: len(stored.doc_ids)] = stored.inputs
    with_features = [bool(candidate.features) for candidate in sent]
    fresh = rows[np.array(with_features, bool) & (rows >= len(stored.doc_ids))]
    values[np.ix_(fresh, list(recipe.of_kind("sparse")))] = 0

    contents = _contents(project, stored.query_pk, sent, rows, doc_ids) if recipe.reads_documents else {}
    for position in np.flatnonzero((rows >= len(stored.doc_ids)) & ~given.any(axis=1)).tolist():
        if rows[position] not in contents:
            message = (
                f"Nothing that the model uses is known of {sent[position].doc_id}. "
                "Send its features or fields, or the query_id that it is stored under."
            )
            raise problem(position, "", message)
    if contents and query is None and stored.query_pk == NEW_QUERY and recipe.reads_queries:
        raise Refusal("This model matches text, so it needs the query's text in query, or a query_id.")
    _fill(recipe, values, stored.text if query is None else query, contents)
    values[rows] = np.where(given, sent_values, values[rows])
    derive(recipe, values)
    values[rows] = np.where(given, sent_values, values[rows])
    return values


def _fill(recipe: Recipe, values: NDArray[np.float32], query: str, contents: dict[int, Content]) -> None:
    """Computes the features that come from `contents`, which are by row."""
    rows, documents = np.array(list(contents)), list(contents.values())

    def fill(span: slice) -> None:
        own = np.arange(len(rows[span]))
        fill_from_content(
            recipe, values, rows[span], Batch([query], documents[span], own * 0, own), stored=False
        )

    spans = list(spans_within(map(characters_of, documents), BATCH_CHARACTERS, batch_size(recipe)))
    if len(spans) == 1:
        fill(spans[0])
    elif spans:
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(fill, spans))


def _contents(
    project: Project, query_pk: int, sent: list[Sent], rows: NDArray[np.int64], doc_ids: list[str]
) -> dict[int, Content]:
    """By row. Fields that were sent are the whole document; any other is looked up."""
    contents: dict[int, Content] = {
        row: candidate.fields for row, candidate in zip(rows.tolist(), sent, strict=True) if candidate.fields
    }
    wanted = [row for row in range(len(doc_ids)) if row not in contents]
    versions = current_documents(project, [(query_pk, doc_ids[row]) for row in wanted])
    return contents | {row: version.content for row, version in zip(wanted, versions, strict=True) if version}


def _explanation(
    recipe: Recipe, score: float, values: NDArray[np.float32], parts: NDArray[np.float64]
) -> dict[str, Any]:
    largest_first = np.argsort(-np.abs(parts), kind="stable").tolist()
    return {
        "base": score - float(parts.sum()),
        "features": [
            {"name": recipe.names[column], "value": values[column], "contribution": parts[column]}
            for column in largest_first
        ],
    }
