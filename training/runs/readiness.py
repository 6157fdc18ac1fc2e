"""Refusing to train on what cannot teach, in words that say what is missing."""

from collections.abc import Sequence

import numpy as np

from annotations.index import CandidateIndex, load_index
from annotations.models import ClickBlock, Query
from projects.errors import Refusal
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.leakage import grade_copies
from rankmath.fitting.sources import Preferences
from rankmath.pairs import Pairs
from training.features import FeatureMatrix
from training.runs.targets import Targets

# One query to learn from and another to check against.
MIN_QUERIES = 2
_PAIRS_PER_LOOK = 2000
# An engine would take their features for zeros. A few may have left the index since they were judged.
_MOST_UNLOGGED = 0.1


def check_queries(index: CandidateIndex) -> None:
    if len(index):
        return
    if ClickBlock.objects.visible(index.project).exists() and not len(load_index(index.project)):
        raise _too_little(
            "A click log brings no candidates by itself. Import them, or import the documents and choose "
            "queries from the log: under Data, Clicks, or with `tiebreak clicks PROJECT --choose 500`."
        )
    if Query.objects.visible(index.project).filter(split=Query.Split.TEST, retired=False).exists():
        raise _too_little("There is no training query with candidates. Import some with the split “train”.")
    raise _too_little("This project has no candidates yet. Import queries with their candidates first.")


def check_targets(index: CandidateIndex, targets: Targets, sources: Sequence[Preferences]) -> None:
    """People's answers must be enough to learn from, or else those of one source."""
    if any(len(_decided_twins(index, source.pairs)) >= MIN_QUERIES for source in sources):
        return
    if not targets.answers.any() and not sources:
        if ClickBlock.objects.visible(index.project).exists():
            raise _too_little(
                "No training query has a judgment, or a click on one of its candidates. Check that the log "
                "names queries and documents as the project does: see Data, Clicks, or `tiebreak clicks`."
            )
        raise _too_little(
            "No training query has a judgment yet, and held-out judgments never train. "
            "Judge some pairs, or import grades or preferences."
        )
    decided = _decided_twins(index, targets.pairs)
    if not len(decided) and not sources:
        raise _too_little(
            "No judgment on a training query prefers one candidate to another: there are only ties and equal "
            "grades. Judge more pairs."
        )
    if len(decided) < MIN_QUERIES:
        raise _too_little(
            f"Only one training query has a preferred candidate, and it takes at least {MIN_QUERIES} "
            "unrelated ones to learn and to check. Judge pairs of other queries."
        )


def _decided_twins(index: CandidateIndex, pairs: Pairs) -> np.ndarray:
    """The sets of twins in which some candidate is preferred."""
    return np.unique(index.twin_groups[pairs.queries(index.offsets)[pairs.target != 0.5]])


def check_features(matrix: FeatureMatrix, targets: Targets, *, for_export: bool) -> None:
    recipe = matrix.recipe
    if not recipe.names:
        raise _too_little(
            "A model for export needs imported numeric features, which a search engine can log too, and this "
            "project has none. Take a snapshot of your engine, import some, or train without “for export”."
            if for_export
            else "The candidates have no features. Import their text, or numeric columns, or a ranking."
        )
    if recipe.engine:
        judged = np.union1d(targets.pairs.a, targets.pairs.b)
        if (unlogged := np.isnan(matrix.values[judged]).all(axis=1).sum()) > _MOST_UNLOGGED * len(judged):
            raise _too_little(
                f"{unlogged:,} of {len(judged):,} judged candidates have no features from the engine. "
                "Take a snapshot again. If that does not help, the index lacks them or has other ids."
            )
    copies = [c for c in grade_copies(matrix.values, targets.given_grades) if recipe.features[c].is_input]
    if copies:
        names = ", ".join(f"“{recipe.names[column]}”" for column in copies)
        raise Refusal(
            f"The feature {names} merely repeats the grade, so a model would learn nothing of use on "
            "new candidates. Untick it as a feature under Data, Fields, or import the file without it.",
            code="label_as_feature",
        )


def check_differences(data: Dataset) -> None:
    for teacher in data.teachers().values():
        for start in range(0, len(teacher.pairs), _PAIRS_PER_LOOK):
            pairs = teacher.pairs.take(slice(start, start + _PAIRS_PER_LOOK))
            if not np.array_equal(data.features[pairs.a], data.features[pairs.b], equal_nan=True):
                return
    raise _too_little(
        "No feature tells any two judged candidates of a query apart. Import their text or their features."
    )


def _too_little(message: str) -> Refusal:
    return Refusal(message, code="too_little_data", status=409)
