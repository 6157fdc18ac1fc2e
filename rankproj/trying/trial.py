"""One query under a model, beside the current ranking. Nothing is kept."""

from itertools import islice
from typing import TypedDict

import numpy as np
from rest_framework import serializers

from annotations.models import Candidate, Query
from formats import limits
from projects.errors import Refusal
from projects.models import Project
from rankproj.trying.finding import Found, find_candidates
from training.features import Recipe
from training.features.batch import number_of
from training.features.computing import EMBEDDED_DOCUMENTS
from training.models import ModelVersion
from training.reports.reasons import Reasons
from training.reports.side_by_side import Listing, Result, side_by_side
from training.runs.model_numbers import model_number_field
from training.runs.versions import find_model, promoted_model, versions_of
from training.serving.candidates import Sent
from training.serving.ranking import score
from training.serving.served import load_model

_NAMES_SHOWN = 5


class TrialChoices(serializers.Serializer):
    query = serializers.CharField(
        max_length=limits.QUERY_CHARACTERS, help_text="Any text, or a stored query's id."
    )
    model = model_number_field("the promoted one, or else the newest")
    search = serializers.BooleanField(
        default=False, help_text="Search for the text even if it is a stored query."
    )


class Trial(TypedDict):
    """`query_id` names the stored query that was used. It is null where the text was searched for."""

    query: str
    query_id: str | None
    model: int
    candidates: int
    ranking: Listing
    against: Listing
    missing_features: list[str]
    notes: list[str]


def model_to_try(project: Project, number: int | None) -> ModelVersion:
    usual = None if number else promoted_model(project) or versions_of(project).first()
    return usual or find_model(project, number)


def stored_query(project: Project, text: str) -> Query | None:
    """One that has this text, or else this id, and has candidates."""
    queries = Query.objects.visible(project).filter(retired=False).order_by("pk")
    candidates = Candidate.objects.published(project).filter(retired=False)
    for matches in queries.filter(text__iexact=text), queries.filter(query_id=text):
        for query in matches:
            if candidates.filter(query=query).exists():
                return query
    return None


def try_query(
    project: Project,
    query: str,
    model: int | None = None,
    *,
    search: bool = False,
    start: int = 0,
    count: int = 20,
) -> Trial:
    """Each list's `count` results from position `start`. Raises `Pending` while documents are indexed."""
    version = model_to_try(project, model)
    if not search and (stored := stored_query(project, query)):
        both = side_by_side(project, stored.pk, version.ranking, start=start, count=count)
        return Trial(
            query=stored.text,
            query_id=stored.query_id,
            model=version.number,
            candidates=both["candidates"],
            ranking=Listing(name=both["ranking"]["name"], results=[*both["ranking"]["results"]]),
            against=Listing(name=both["against"]["name"], results=[*both["against"]["results"]]),
            missing_features=[],
            notes=both["notes"],
        )
    return _searched(project, version, query, slice(start, start + count))


def _searched(project: Project, version: ModelVersion, text: str, shown: slice) -> Trial:
    model = load_model(version)
    recipe, found = model.recipe, find_candidates(project, model.recipe, text)
    doc_ids = list(islice(found.documents, EMBEDDED_DOCUMENTS if recipe.embedding_model else None))
    trial = Trial(
        query=text,
        query_id=None,
        model=version.number,
        candidates=len(doc_ids),
        ranking=Listing(name=version.name, results=[]),
        against=Listing(name=found.searched[0].upper() + found.searched[1:], results=[]),
        missing_features=[],
        notes=found.notes,
    )
    if not doc_ids:
        return trial
    sent = [_as_sent(recipe, found, doc_id) for doc_id in doc_ids]
    scored = score(project, model, query=text, candidates=sent, explain=True)
    missing = trial["missing_features"] = scored.missing(recipe)
    if len(missing) == len(recipe.names):
        message = f"{version.name} ranks by {_some(missing)}, which {found.searched} does not give."
        raise Refusal(f"{message} Try a stored query.", code="cannot_search", status=409)
    if lacking := [name for name in missing if name in recipe.inputs]:
        trial["notes"].append(f"These results come without {_some(lacking)}, so the other features decide.")
    reasons, order = Reasons(recipe, scored), scored.best_first()
    places = np.argsort(order).tolist()
    trial["ranking"]["results"] = [
        Result(
            doc_id=doc_ids[row],
            rank=places[row] + 1,
            other_rank=row + 1,
            score=scored.scores[row],
            fields=found.documents[doc_ids[row]],
            reasons=reasons.of(doc_ids[row]),
        )
        for row in order[shown]
    ]
    trial["against"]["results"] = [
        Result(
            doc_id=doc_id,
            rank=row + 1,
            other_rank=places[row] + 1,
            score=None,
            fields=found.documents[doc_id],
            reasons=[],
        )
        for row, doc_id in list(enumerate(doc_ids))[shown]
    ]
    return trial


def _as_sent(recipe: Recipe, found: Found, doc_id: str) -> Sent:
    """With every input named, so that one which the search does not give is missing, and never 0."""
    content, given = found.documents[doc_id], found.features.get(doc_id, {})
    numbers = {name: number_of(given.get(name, content.get(name))) for name in recipe.inputs}
    return Sent(
        doc_id,
        {name: None if np.isnan(value) else value for name, value in numbers.items()} or None,
        {name: content.get(name) for name in recipe.text_fields} or None,
    )


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(f"“{name}”" for name in names[:_NAMES_SHOWN]) + (
        f" and {more:,} more" if more > 0 else ""
    )
