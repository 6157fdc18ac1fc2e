"""Why a model ranks one list as it does: the features that lift or sink each candidate."""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from evaluation.report_types import Number, number
from training.features import Recipe
from training.features.recipe import EMBEDDING_MEASURES, Feature
from training.serving.ranking import Scored

FOR_A_CANDIDATE = 3
FOR_A_PAIR = 6
# Less than this is drawn as 0.00.
_SMALLEST = 0.005


class Reason(TypedDict):
    """How much some `features` add to a score, beyond what they add to another.

    The other is the list's average or, in a pair, the other candidate. `value` and `other_value` are given
    for a number that was imported. The largest effects come first, and a last reason with no `features`
    sums the rest, so that all add up to the gap between the two scores.
    """

    name: str
    features: list[str]
    value: Number
    other_value: Number
    effect: float


class Reasons:
    """Reads the contributions that `rank/` gives with `explain`.

    What a feature adds to every candidate moves none of them, so only differences are given.
    """

    def __init__(self, recipe: Recipe, scored: Scored) -> None:
        assert scored.parts is not None
        subjects: dict[tuple[str, str], list[int]] = {}
        for column, feature in enumerate(recipe.features):
            subjects.setdefault(_subject(recipe, feature), []).append(column)
        self._names = [name for _, name in subjects]
        self._features = [[recipe.names[column] for column in columns] for columns in subjects.values()]
        self._parts = np.column_stack([scored.parts[:, own].sum(axis=1) for own in subjects.values()])
        # Inputs come first in a recipe, and so first among a subject's features.
        firsts = [columns[0] for columns in subjects.values()]
        self._values = np.where(np.less(firsts, len(recipe.inputs)), scored.values[:, firsts], np.nan)
        self._scores = np.array(scored.scores)
        self._row_of = {doc_id: row for row, doc_id in enumerate(scored.doc_ids)}
        self._mean_parts = self._parts.mean(axis=0)
        known = (~np.isnan(self._values)).sum(axis=0)
        self._mean_values = np.nansum(self._values, axis=0, dtype=np.float64) / np.where(known, known, np.nan)

    def of(self, doc_id: str) -> list[Reason]:
        row = self._row_of[doc_id]
        effects, gap = self._parts[row] - self._mean_parts, self._scores[row] - self._scores.mean()
        return self._largest(effects, gap, self._values[row], self._mean_values, FOR_A_CANDIDATE)

    def between(self, doc_id: str, other_id: str) -> list[Reason]:
        row, other = self._row_of[doc_id], self._row_of[other_id]
        effects, gap = self._parts[row] - self._parts[other], self._scores[row] - self._scores[other]
        return self._largest(effects, gap, self._values[row], self._values[other], FOR_A_PAIR)

    def _largest(
        self, effects: NDArray[np.float64], gap: float, values: NDArray, other_values: NDArray, most: int
    ) -> list[Reason]:
        reasons = [
            Reason(
                name=self._names[subject],
                features=self._features[subject],
                value=number(values[subject]),
                other_value=number(other_values[subject]),
                effect=float(effects[subject]),
            )
            for subject in np.argsort(-np.abs(effects), kind="stable")[:most].tolist()
            if abs(effects[subject]) >= _SMALLEST
        ]
        rest = float(gap) - sum(reason["effect"] for reason in reasons)
        if abs(rest) >= _SMALLEST:
            reasons.append(
                Reason(name="All the rest", features=[], value=None, other_value=None, effect=rest)
            )
        return reasons


def _subject(recipe: Recipe, feature: Feature) -> tuple[str, str]:
    """A key and a name for what a feature measures.

    Seven measures of a title's match would each take a share of one effect, and hide it.
    """
    if feature.kind in ("log", "reciprocal"):
        return _subject(recipe, recipe.features[recipe.column_of[feature.source]])
    if feature.is_input:
        return feature.name, feature.meaning
    if feature.kind in EMBEDDING_MEASURES:
        return "", "Similarity of meaning"
    if feature.kind == "length":
        return "", f"Length of {feature.source}"
    return "", f"Query words in {feature.source or 'all text'}"
