"""A *part* is the model of one kind of evidence. A ranker is the sum of its parts, weighted by trust."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rankmath import groups
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.history import MemberHistory
from rankmath.fitting.kinds import KINDS, Settings, make_learner
from rankmath.fitting.learner import Fitted, Progress, no_progress
from rankmath.fitting.ranker import Member, Ranker
from rankmath.fitting.selection import Option
from rankmath.fitting.trials import Trial, scale, within_query


@dataclass(frozen=True)
class Part:
    members: list[Member]
    histories: list[MemberHistory]
    column: int | None = None  # the feature that it merely repeats, where nothing had to be fitted

    def score(self, features: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        return Ranker(("",) * features.shape[1], tuple(self.members)).predict(features, offsets)


def fit_part(data: Dataset, choice: Option, settings: Settings, progress: Progress = no_progress) -> Part:
    """Fit what cross-validation chose to all of `data`. Gaps in its scores are log-odds."""
    members, histories, count = [], [], len(choice.members)
    for done, result in enumerate(choice.members):
        scaling, inputs = scale(data, result.trial, settings)
        learner = make_learner(KINDS[result.trial.kind], settings, len(inputs.grades))
        fitted = learner.fit(inputs, result.setting, progress_of_step(progress, done, count))
        members.append(Member(scaling, fitted.scorer.times(result.factor * choice.factor / count)))
        history = history_of(fitted, result.trial.kind, learner.knob, result.setting)
        histories.append(history | {"within_query": scaling.within_query, "validation_curve": result.curve})
    return Part(members, histories)


def refit_part(data: Dataset, histories: Sequence[MemberHistory], settings: Settings) -> Part:
    """Fit to other data with the same choices. Its scores are good for their order alone."""
    members = []
    for history in histories if data.pairs.decided else []:
        kind = history["kind"]
        trial = within_query(kind) if history["within_query"] else Trial(kind, "fixed")
        scaling, inputs = scale(data, trial, settings)
        learner = make_learner(KINDS[kind], settings, len(inputs.grades))
        scorer = learner.fit(inputs, history["setting"], no_progress).scorer
        members.append(
            Member(scaling, scorer.times(1 / spread(scorer.score(inputs.features), inputs.offsets)))
        )
    return Part(members, list(histories))


def history_of(fitted: Fitted, kind: str, knob: str, setting: float) -> MemberHistory:
    return MemberHistory(
        kind=kind,
        within_query=False,
        knob=knob,
        setting=setting,
        converged=fitted.converged,
        training_curve=fitted.curve,
        validation_curve=[],
    )


def spread(scores: np.ndarray, offsets: np.ndarray) -> float:
    """The standard deviation of scores within their queries, or 1 if they never differ."""
    return float(groups.centered(scores, offsets).std()) or 1.0


def progress_of_step(progress: Progress, done: int, count: int) -> Progress:
    return lambda share: progress((done + share) / count)
