"""The candidates of a request to rank. Nested serializers would take most of its time, so none is used."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rest_framework.exceptions import ValidationError

from annotations.models import Field, Ranking
from formats import limits
from projects.models import Project
from training.features import Recipe
from training.features.choosing import rank_name

_NUMBER_TYPES = {int, float, type(None)}
_LARGEST = float(np.finfo(np.float32).max)
_NOT_A_NUMBER = "It must be a number within ±3.4e38, or null for missing."


@dataclass(frozen=True, slots=True)
class Sent:
    doc_id: str
    features: dict[str, Any] | list[Any] | None = None
    fields: dict[str, Any] | None = None


def problem(position: int, part: str, message: str) -> ValidationError:
    return ValidationError({f"candidates.{position}.{part}".rstrip("."): [message]})


def read_candidates(items: Any) -> list[Sent]:
    if not isinstance(items, list) or not 0 < len(items) <= limits.CANDIDATES_A_QUERY:
        raise ValidationError(
            {"candidates": [f"Send a list of 1 to {limits.CANDIDATES_A_QUERY:,} candidates."]}
        )
    sent: dict[str, Sent] = {}
    for position, item in enumerate(items):
        candidate = _read(position, item if isinstance(item, dict) else {"doc_id": item})
        if sent.setdefault(candidate.doc_id, candidate) is not candidate:
            raise problem(position, "doc_id", f"{candidate.doc_id} is in the list twice.")
    return list(sent.values())


def _read(position: int, item: dict[str, Any]) -> Sent:
    if unknown := item.keys() - {"doc_id", "features", "fields"}:
        message = (
            'A candidate has a "doc_id", and may have its numbers in "features" and its text in "fields".'
        )
        raise problem(position, min(unknown)[: limits.NAME_CHARACTERS], message)
    doc_id, features, fields = item.get("doc_id"), item.get("features"), item.get("fields")
    doc_id = str(doc_id) if type(doc_id) is int else doc_id
    if not isinstance(doc_id, str) or not 0 < len(doc_id) <= limits.ID_CHARACTERS or "\0" in doc_id:
        raise problem(
            position, "doc_id", f"It must be text of 1 to {limits.ID_CHARACTERS} characters, with no NUL."
        )
    if not isinstance(features, dict | list | None):
        raise problem(position, "features", "Give numbers by name, or a list of them in the model's order.")
    if not isinstance(fields, dict | None):
        raise problem(position, "fields", "Give the document's fields by name.")
    for name, value in (fields or {}).items():
        texts = value if isinstance(value, list) else [] if type(value) in _NUMBER_TYPES else [value]
        if not all(isinstance(text, str) for text in texts):
            raise problem(position, f"fields.{name}", "A field is text, a number or a list of texts.")
        if sum(map(len, texts)) + len(texts) - 1 > limits.FIELD_CHARACTERS:
            raise problem(
                position, f"fields.{name}", f"A field may have {limits.FIELD_CHARACTERS:,} characters."
            )
    return Sent(doc_id, features or None, fields or None)


def given_features(
    project: Project, recipe: Recipe, sent: list[Sent]
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Candidates × the model's features: the values that were sent, and where one was, if only a null."""
    # Candidates nearly always name the same features in the same order, and are then read in one step.
    alike: dict[tuple[str, ...] | int, list[int]] = {}
    for position, candidate in enumerate(sent):
        if features := candidate.features:
            alike.setdefault(tuple(features) if isinstance(features, dict) else len(features), []).append(
                position
            )
    _check_names(project, recipe, sent, alike)
    values = np.full((len(sent), len(recipe.names)), np.nan, np.float32)
    given = np.zeros(values.shape, bool)
    for layout, positions in alike.items():
        if isinstance(layout, int) and layout not in (len(recipe.inputs), len(recipe.names)):
            order = ", ".join(recipe.inputs[:20]) + ("…" if len(recipe.inputs) > 20 else "")
            message = f"The model takes {len(recipe.inputs)} numbers ({order}), not {layout}."
            raise problem(positions[0], "features", message)
        names = recipe.names[:layout] if isinstance(layout, int) else layout
        columns = np.array([recipe.column_of.get(name, -1) for name in names])
        cells = np.ix_(np.array(positions), columns[columns >= 0])
        values[cells], given[cells] = _numbers(sent, positions, names)[:, columns >= 0], True
    for position, candidate in enumerate(sent):
        # A numeric column of a candidates table may be sent as it stood there, beside the text.
        for name, value in (candidate.fields or {}).items():
            column = recipe.column_of.get(name, len(recipe.names))
            if column < len(recipe.inputs) and not given[position, column]:
                if not _is_number(value):
                    raise problem(position, f"fields.{name}", _NOT_A_NUMBER)
                values[position, column], given[position, column] = np.nan if value is None else value, True
    return values, given


def _is_number(value: Any) -> bool:
    return type(value) in _NUMBER_TYPES and abs(value or 0) <= _LARGEST


def _numbers(
    sent: list[Sent], positions: list[int], names: list[str] | tuple[str, ...]
) -> NDArray[np.float64]:
    flat: list[Any] = []
    for position in positions:
        features = sent[position].features or []
        flat += features.values() if isinstance(features, dict) else features
    if set(map(type, flat)) <= _NUMBER_TYPES:
        numbers = np.array(flat, np.float64)
        if not (np.abs(numbers) > _LARGEST).any():
            return numbers.reshape(len(positions), -1)
    row, column = divmod(next(n for n, value in enumerate(flat) if not _is_number(value)), len(names))
    raise problem(positions[row], f"features.{names[column]}", _NOT_A_NUMBER)


def _check_names(
    project: Project, recipe: Recipe, sent: list[Sent], alike: dict[tuple[str, ...] | int, list[int]]
) -> None:
    """A misspelt name would count as a missing value. One that only this model lacks is harmless."""
    unknown: dict[str, tuple[int, str]] = {}
    for layout, positions in alike.items():
        if isinstance(layout, tuple):
            unknown |= {name: (positions[0], "features") for name in layout if name not in recipe.column_of}
    for position, candidate in enumerate(sent):
        for name in candidate.fields or ():
            if name not in recipe.text_fields and name not in recipe.inputs:
                unknown.setdefault(name, (position, "fields"))
    if not unknown:
        return
    known = set(Field.objects.filter(project=project).values_list("name", flat=True))
    imported = project.rankings.filter(kind=Ranking.Kind.IMPORTED)
    known.update(map(rank_name, imported.values_list("name", flat=True)))
    for name, (position, part) in unknown.items():
        if name not in known:
            shown = name[: limits.NAME_CHARACTERS]
            raise problem(position, f"{part}.{shown}", "The project has no feature or field of this name.")
