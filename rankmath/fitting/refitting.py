"""Fitting a model again to other data, with the choices that its own cross-validation made."""

from collections.abc import Sequence

import numpy as np

from rankmath import groups
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.kinds import KINDS, Settings, make_learner
from rankmath.fitting.learner import no_progress
from rankmath.fitting.training import MemberHistory
from rankmath.fitting.trials import plan_trials, scale


def refit_scores(
    data: Dataset,
    members: Sequence[MemberHistory],
    settings: Settings,
    features: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """Scores for `features`, good for their order alone: the members of a blend count alike."""
    scores = np.zeros(len(features))
    if not np.any(data.pairs.target != 0.5):
        return scores
    trials = {(trial.kind, trial.scope != "fixed"): trial for trial in plan_trials(settings)}
    for member in members:
        scaling, inputs = scale(data, trials[member["kind"], member["within_query"]], settings)
        learner = make_learner(KINDS[member["kind"]], settings, len(inputs.grades))
        scorer = learner.fit(inputs, member["setting"], no_progress).scorer
        own = groups.centered(scorer.score(scaling.apply(features, offsets)), offsets)
        scores += own / (own.std() or 1.0)
    return scores
