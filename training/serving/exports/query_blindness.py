"""Telling a model that would put documents in one order, whatever was searched for."""

from functools import lru_cache

import numpy as np

from annotations.index import load_index
from annotations.models import Query
from training.features import compute_features
from training.features.engine_search import placeholders_in
from training.models import ModelVersion
from training.serving.served import ServedModel, load_model

_SAMPLE_QUERIES = 200
# So many documents must come again under another query, all unchanged, to show that a column is theirs.
_TELLING_REPEATS = 10


def ignores_the_query(model: ServedModel) -> bool:
    """Of a model whose features are all imported."""
    if engine := model.recipe.engine:
        queries = engine.feature_queries()
        return not any(placeholders_in(queries[name]) for name in model.recipe.names)
    return _values_follow_documents(model.version, str(model.version.file.name))


@lru_cache(maxsize=64)
def _values_follow_documents(version: ModelVersion, unique_file: str) -> bool:
    """Nothing says what an imported column means, so its values have to."""
    recipe = load_model(version).recipe
    queries = Query.objects.visible(version.project).filter(split=Query.Split.TRAIN).order_by("pk")
    index = load_index(
        version.project, query_pks=list(queries.values_list("pk", flat=True)[:_SAMPLE_QUERIES])
    )
    values = compute_features(index, recipe)
    _, first, document = np.unique(np.array(index.doc_ids, object), return_index=True, return_inverse=True)
    if not np.array_equal(values, values[first][document], equal_nan=True):
        return False
    return not recipe.of_kind("packed", "sparse") or len(index) - len(first) >= _TELLING_REPEATS
