"""Filling in a recipe's columns. Training, rescoring and `rank/` all come through here."""

import numpy as np
from numpy.typing import NDArray

from training.features.batch import Batch, number_of
from training.features.recipe import ALL_TEXT, Recipe
from training.features.semantic import semantic_features

_BATCH_DOCUMENTS = 5_000
# Fewer, since each takes far longer and holds a vector for each of its words.
EMBEDDED_DOCUMENTS = 500


def batch_size(recipe: Recipe) -> int:
    """How many documents to hold at once."""
    return EMBEDDED_DOCUMENTS if recipe.embedding_model else _BATCH_DOCUMENTS


def fill_from_content(
    recipe: Recipe, values: NDArray[np.float32], rows: NDArray[np.int64], batch: Batch, *, stored: bool
) -> None:
    """Fills in the features that come from documents, for the `rows` of `values` that make up the batch.

    Embeddings of `stored` texts are kept on disk.
    """
    columns: dict[int, NDArray[np.floating]] = {}
    for column, feature in recipe.of_kind("number").items():
        numbers = np.array([number_of(content.get(feature.source)) for content in batch.contents])
        columns[column] = numbers[batch.content_of_row]
    measured = {}
    if recipe.text_fields:
        from training.features.lexical import lexical_features  # Polars is slow to load.

        measured = dict(lexical_features(recipe, batch))
    if recipe.embedding_model:
        measured[ALL_TEXT] = measured.get(ALL_TEXT, {}) | semantic_features(recipe, batch, stored=stored)
    for column, feature in enumerate(recipe.features):
        if feature.kind in measured.get(feature.source, ()):
            columns[column] = measured[feature.source][feature.kind]
    values[np.ix_(rows, np.array(list(columns)))] = np.array(list(columns.values()), np.float32).T


def derive(recipe: Recipe, values: NDArray[np.float32]) -> None:
    """Fills in the features that are functions of another."""
    for column, feature in recipe.of_kind("log", "reciprocal").items():
        source = values[:, recipe.column_of[feature.source]].astype(np.float64)
        size = np.abs(source)
        values[:, column] = np.copysign(np.log1p(size), source) if feature.kind == "log" else 1 / (1 + size)
