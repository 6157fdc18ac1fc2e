"""Which features a project's data allow. Only training queries have a say."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from annotations.data.rankings import load_scores, visible_rankings
from annotations.index import CandidateIndex
from annotations.models import Field, Ranking
from training.features.batch import TITLE_NAMES, Content, number_of
from training.features.encoder_files import identify
from training.features.recipe import (
    ALL_TEXT,
    ALL_TEXT_MEASURES,
    EMBEDDING_MEASURES,
    FIELD_MEASURES,
    Feature,
    Recipe,
)
from training.features.snapshots import dropped_features, engine_for_export, outdated_rankings
from training.features.stored import StoredDocuments

SAMPLE_DOCUMENTS = 50_000
_HEAVY_SKEW = 1.5


def choose_recipe(index: CandidateIndex, documents: StoredDocuments, *, imported_only: bool) -> Recipe:
    dropped = dropped_features(index.project)
    fields = [f for f in Field.objects.visible(index.project).filter(feature=True) if f.name not in dropped]
    packed = [Feature(f.name, "sparse" if f.sparse else "packed", f.name) for f in fields if f.packed]
    numbers = [f.name for f in fields if not f.packed and f.type == Field.Type.NUMBER]
    features = packed + [Feature(name, "number", name) for name in numbers]
    if imported_only and (engine := engine_for_export(index.project)):
        return Recipe(tuple(feature for feature in packed if feature.name in engine.features), engine=engine)
    if imported_only:
        return Recipe(tuple(features))

    def add(label: str, kind: str, source: str) -> str:
        name = label
        while any(feature.name == name for feature in features):
            name += "'"
        features.append(Feature(name, kind, source))
        return name

    training = ~index.held_out[index.query_of_row]
    ranks = [add(rank_name(name), "rank", name) for name in _imported_ranks(index, training)]
    for name in ranks:
        add(f"reciprocal_{name}", "reciprocal", name)

    texts = [f.name for f in fields if not f.packed and f.type in (Field.Type.TEXT, Field.Type.MARKDOWN)]
    sample = documents.sample(training, SAMPLE_DOCUMENTS) if texts or numbers else []
    for name in numbers:
        if _has_heavy_tail(sample, name):
            add(f"log({name})", "log", name)
    texts = [name for name in texts if any(content.get(name) for content in sample)]
    if not texts:
        return Recipe(tuple(features))

    from training.features.lexical import fit_statistics  # Polars is slow to load.

    has_queries = index.queries.filter(split="train").exclude(text="").exists()
    for name in texts:
        for measure in FIELD_MEASURES if has_queries else ("length",):
            add(f"{measure}({name})", measure, name)
    if has_queries and len(texts) > 1:
        for measure in ALL_TEXT_MEASURES:
            add(f"{measure}(all text)", measure, ALL_TEXT)
    embedding_model = None
    if has_queries and index.project.embedding_model:
        embedding_model = identify(index.project.embedding_model)
        for measure in EMBEDDING_MEASURES:
            add(f"{measure}(all text)", measure, ALL_TEXT)
    statistics = fit_statistics(sample, texts)
    # An embedding model reads only the beginning: the title, then the short fields.
    texts.sort(key=lambda name: (name.lower() not in TITLE_NAMES, statistics[name].mean_length, name))
    return Recipe(tuple(features), tuple(texts), statistics, embedding_model)


def rank_name(ranking: str) -> str:
    """The feature that holds the place in an imported ranking."""
    return "rank" if ranking == "imported rank" else f"rank({ranking})"


def _imported_ranks(index: CandidateIndex, training: NDArray[np.bool_]) -> Iterator[str]:
    """The imported rankings that hold ranks. A run's scores are already imported as a feature."""
    imported = visible_rankings(index.project).filter(kind=Ranking.Kind.IMPORTED)
    for ranking in imported.exclude(pk__in=outdated_rankings(index.project)).order_by("name"):
        ranks = -load_scores(ranking, index)[training]
        ranks = ranks[~np.isnan(ranks)]
        if len(ranks) and np.all((ranks >= 0) & (ranks == np.round(ranks))):
            yield ranking.name


def _has_heavy_tail(sample: Sequence[Content], name: str) -> bool:
    values = np.abs([number_of(content.get(name)) for content in sample])
    values = values[~np.isnan(values)]
    # Up to 1, the logarithm of one more than a value is nearly the value itself.
    if not len(values) or values.max() < 10 or not np.ptp(values):
        return False
    return bool(np.mean(((values - values.mean()) / values.std()) ** 3) > _HEAVY_SKEW)
