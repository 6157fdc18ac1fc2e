"""Building a pair set from today's training judgments, and reading it back."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Query
from annotations.shaping import Fingerprints, fingerprints_of, fingerprints_of_keys
from projects.jobs import RunningJob
from projects.models import Project
from projects.web.json import to_json
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.sources import CurrentRanking, Preferences
from rankmath.pairs import Pairs
from training.features import build_features
from training.models import PairSet
from training.runs import readiness
from training.runs.evidence import starting_ranking, weak_sources
from training.runs.options import RunOptions, pair_set_options
from training.runs.storage import PAIR_SETS, Store
from training.runs.targets import Targets, by_people, training_targets
from training.runs.teachers import teachers_of

TARGET_STEPS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def build_pair_set(job: RunningJob, options: RunOptions, store: Store) -> PairSet:
    """Stores the files, and gives the unsaved row. Nothing of a held-out query is read."""
    job.progress(0.01, "Reading the judgments")
    index = load_index(job.project, split=Query.Split.TRAIN)
    readiness.check_queries(index)
    fingerprints = fingerprints_of(index.queries)
    labels = load_labels(index)
    targets, sources = (
        training_targets(index, by_people(labels), options),
        weak_sources(index, labels, options),
    )
    readiness.check_targets(index, targets, sources)

    job.progress(0.05, "Computing the features")
    matrix = build_features(
        index,
        imported_only=options.for_export,
        progress=lambda share: job.progress(0.05 + 0.12 * share, "Computing the features"),
    )
    readiness.check_features(matrix, targets, for_export=options.for_export)
    data = Dataset(
        matrix.values,
        index.offsets,
        targets.pairs,
        targets.grades,
        index.twin_groups,
        sources,
        starting_ranking(index),
    )
    paired, data = data.paired_queries(), data.paired()
    readiness.check_differences(data)

    job.progress(0.18, "Saving the training pairs")
    arrays = _arrays(data)
    arrays["twin_keys"] = np.array(index.twin_keys, dtype=str)[paired]
    arrays["fingerprints"] = fingerprints
    return PairSet(
        project=job.project,
        options=pair_set_options(options),
        summary=_summary(data, targets, paired),
        teachers=teachers_of(index, labels),
        feature_names=matrix.recipe.names,
        feature_state=_recipe_file(job.project, to_json(matrix.recipe.to_dict()), store),
        features=_stored_already(job.project, data.features)
        or store(PAIR_SETS, "npy", lambda file: np.save(file, data.features, allow_pickle=False)),
        arrays=store(PAIR_SETS, "npz", lambda file: np.savez_compressed(file, allow_pickle=False, **arrays)),
    )


def load_dataset(pair_set: PairSet) -> Dataset:
    with np.load(pair_set.arrays.path) as arrays:

        def labels(prefix: str) -> tuple[Pairs, np.ndarray]:
            return Pairs(*(arrays[prefix + field.name] for field in fields(Pairs))), arrays[f"{prefix}grades"]

        sources = tuple(
            Preferences(source["name"], source["kind"], *labels(_prefix(number)))
            for number, source in enumerate(pair_set.summary.get("sources", ()))
        )
        name = pair_set.summary.get("current_ranking")
        current = CurrentRanking(name, arrays["current"]) if name else None
        return Dataset(_features(pair_set), arrays["offsets"], *labels(""), arrays["twins"], sources, current)


def _arrays(data: Dataset) -> dict[str, Any]:
    arrays = {"offsets": data.offsets, "grades": data.grades, "twins": data.twins, **vars(data.pairs)}
    for number, source in enumerate(data.sources):
        own = {"grades": source.grades, **vars(source.pairs)}
        arrays |= {_prefix(number) + name: values for name, values in own.items()}
    return arrays | ({"current": data.current.scores} if data.current else {})


def _prefix(source: int) -> str:
    return f"source_{source}_"


def load_twin_keys(pair_set: PairSet) -> np.ndarray:
    """One for each query of the dataset: what tells the same query in another pair set."""
    with np.load(pair_set.arrays.path) as arrays:
        return arrays["twin_keys"]


def load_fingerprints(pair_set: PairSet) -> Fingerprints:
    """Of every query that could shape a model: unjudged ones have a say in the features too."""
    with np.load(pair_set.arrays.path) as arrays:
        # The first version's pair sets have twin keys only.
        if "fingerprints" not in arrays:
            return fingerprints_of_keys(arrays["twin_keys"])
        return arrays["fingerprints"]


def _features(pair_set: PairSet) -> np.ndarray:
    return np.asarray(np.load(pair_set.features.path, mmap_mode="r"))


def _stored_already(project: Project, features: np.ndarray) -> str | None:
    """The last pair set's file, if it holds the same: features are most of the bytes, and seldom change."""
    last = project.pair_sets.order_by("pk").last()
    if last is None or not last.features.storage.exists(str(last.features.name)):
        return None
    same = np.array_equal(_features(last).view(np.uint32), features.view(np.uint32))
    return last.features.name if same else None


def _recipe_file(project: Project, recipe: bytes, store: Store) -> str:
    """It is kept for as long as its model is, so the last pair set's is shared where it is the same."""
    last = project.pair_sets.order_by("pk").last()
    if last and (path := Path(last.feature_state.path)).exists() and path.read_bytes() == recipe:
        return str(last.feature_state.name)
    return store(PAIR_SETS, "json", lambda file: file.write(recipe))


def _summary(data: Dataset, targets: Targets, paired: np.ndarray) -> dict[str, Any]:
    # Which side is `a` is arbitrary, so a target is counted as its favourite's.
    lean = np.abs(data.pairs.target - 0.5).round(6)
    return {
        "queries": data.query_count,
        "candidates": len(data.features),
        "answers": int(targets.answers[paired].sum()),
        "pairs": len(data.pairs),
        "vote_pairs": targets.vote_pairs,
        "grade_pairs": len(data.pairs) - targets.vote_pairs,
        "ties": int(np.sum(lean == 0)),
        "soft": int(np.sum((lean > 0) & (lean < 0.5))),
        "weight": float(data.pairs.weight.sum()),
        "most_pairs_in_a_query": int(np.bincount(data.pair_queries).max(initial=0)),
        "target_counts": np.bincount((lean * 10 + 0.5).astype(int), minlength=len(TARGET_STEPS)).tolist(),
        "current_ranking": data.current and data.current.name,
        "sources": [
            {
                "name": source.name,
                "kind": source.kind,
                "queries": len(np.unique(source.pairs.queries(data.offsets))),
                "pairs": len(source.pairs),
            }
            for source in data.sources
        ],
    }
