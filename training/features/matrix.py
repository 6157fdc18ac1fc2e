"""The features of stored candidates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotations.data.features import load_features
from annotations.data.rankings import load_scores, visible_rankings
from annotations.index import CandidateIndex
from annotations.models import Field, Ranking
from training.features.choosing import choose_recipe
from training.features.computing import batch_size, derive, fill_from_content
from training.features.recipe import Recipe
from training.features.stored import StoredDocuments

# Told the share of the work that is done.
Progress = Callable[[float], None]


@dataclass(frozen=True)
class FeatureMatrix:
    """`values` is candidates × `recipe.names`, with NaN for missing."""

    values: NDArray[np.float32]
    recipe: Recipe


def build_features(
    index: CandidateIndex, *, imported_only: bool = False, progress: Progress | None = None
) -> FeatureMatrix:
    """Chooses features and freezes their statistics on the training queries, then computes every row."""
    documents = StoredDocuments(index)
    recipe = choose_recipe(index, documents, imported_only=imported_only)
    return FeatureMatrix(_compute(index, recipe, documents, progress), recipe)


def compute_features(
    index: CandidateIndex, recipe: Recipe, progress: Progress | None = None
) -> NDArray[np.float32]:
    """The features of an earlier recipe. One whose import has since been withdrawn is missing."""
    return _compute(index, recipe, StoredDocuments(index), progress)


def stored_inputs(index: CandidateIndex, recipe: Recipe) -> NDArray[np.float32]:
    """The matrix with only the imported columns and rankings filled in."""
    wanted = {feature.source: column for column, feature in recipe.of_kind("packed", "sparse").items()}
    stored = Field.objects.visible(index.project).filter(packed=True).only("name", "sparse") if wanted else []
    fields = sorted((field for field in stored if field.name in wanted), key=lambda field: wanted[field.name])
    packed = load_features(index, fields)
    if len(fields) == len(recipe.features):
        return packed
    values = np.full((len(index), len(recipe.features)), np.nan, np.float32)
    values[:, [wanted[field.name] for field in fields]] = packed
    for column, feature in recipe.of_kind("rank").items():
        for ranking in visible_rankings(index.project).filter(
            kind=Ranking.Kind.IMPORTED, name=feature.source
        ):
            values[:, column] = np.clip(-load_scores(ranking, index), -3.4e38, 3.4e38)
    return values


def _compute(
    index: CandidateIndex, recipe: Recipe, documents: StoredDocuments, progress: Progress | None
) -> NDArray[np.float32]:
    values, done = stored_inputs(index, recipe), 0
    if recipe.reads_documents:
        for rows, batch in documents.batches(batch_size(recipe)):
            fill_from_content(recipe, values, rows, batch, stored=True)
            done += len(rows)
            if progress:
                progress(done / len(index))
    derive(recipe, values)
    return values
