"""Fitting a model again to other data, with the choices that its own cross-validation made."""

from collections.abc import Sequence

import numpy as np

from rankmath.fitting.dataset import Dataset
from rankmath.fitting.history import LOOSE_RANKING, PEOPLE, Evidence
from rankmath.fitting.imitation import imitations
from rankmath.fitting.kinds import KINDS, Settings
from rankmath.fitting.parts import Part, refit_part, spread

_MOST_ROWS = 100_000


def refit_scores(
    data: Dataset, evidence: Sequence[Evidence], settings: Settings, features: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Scores for `features`, good for their order alone. Each part keeps the share that it had."""
    scores = np.zeros(len(features))
    for one in evidence:
        if one["share"] and (part := _refit(data, one, settings)):
            own = part.score(features, offsets)
            scores += one["share"] * own / spread(own, offsets)
    return scores


def _refit(data: Dataset, evidence: Evidence, settings: Settings) -> Part | None:
    histories, number = evidence["members"], evidence["source"]
    if number is None and evidence["kind"] != PEOPLE:
        parts = imitations(data, settings, KINDS[histories[0]["kind"]].scorer if histories else "linear")
        return parts[evidence["kind"] == LOOSE_RANKING] if parts else None
    if (teacher := data.teachers().get(number)) is None:
        return None
    return refit_part(teacher.paired().sample(_MOST_ROWS, settings.seed), histories, settings)
