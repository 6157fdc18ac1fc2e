"""From features and labels to a ranker: run the trials, choose, and fit the choice to all the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from rankmath import groups
from rankmath.fitting import soft_targets
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.kinds import KINDS, Settings, make_learner
from rankmath.fitting.learner import Progress, no_progress
from rankmath.fitting.ranker import Member, Ranker
from rankmath.fitting.selection import Option, choose
from rankmath.fitting.trials import TrialResult, Validation, plan_trials, run_trial, scale
from rankmath.metrics import bradley_terry
from rankmath.pairs import Pairs


class Tried(TypedDict):
    """A trial or a blend, with its means over validation queries."""

    kinds: list[str]
    within_query: bool
    ndcg: float | None
    loss: float | None
    chosen: bool


class MemberHistory(TypedDict):
    """How one member of the ranker was fitted."""

    kind: str
    within_query: bool
    knob: str
    setting: float
    converged: bool
    training_curve: list[float]
    validation_curve: list[tuple[float, float]]


@dataclass(frozen=True)
class Fit:
    ranker: Ranker
    tried: list[Tried]
    members: list[MemberHistory]
    validation_queries: int

    @property
    def converged(self) -> bool:
        return all(member["converged"] for member in self.members)


def fit(
    features: np.ndarray,
    offsets: np.ndarray,
    *,
    pairs: Pairs | None = None,
    grades: np.ndarray | None = None,
    twins: np.ndarray | None = None,
    feature_names: Sequence[str] | None = None,
    **settings: Any,
) -> Fit:
    """Fit a ranker to `pairs`, or without them to the pairs of `grades` (one a row, NaN where unjudged).

    `features` is candidates × features, NaN for missing. Query `q` owns rows `offsets[q]:offsets[q + 1]`.
    Queries with the same entry in `twins` are never split between training and validation. Other keywords
    are those of `rankmath.fitting.kinds.Settings`, such as `kind` and `seed`.
    """
    chosen = Settings(**settings)
    features, offsets = np.asarray(features, np.float32), np.asarray(offsets, np.int64)
    grades = np.full(len(features), np.nan) if grades is None else np.asarray(grades, np.float64)
    _check(features, offsets, grades, pairs or Pairs.empty())
    names = [f"f{n + 1}" for n in range(features.shape[1])] if feature_names is None else feature_names
    if len(names) != features.shape[1]:
        raise ValueError(f"There are {features.shape[1]} features and {len(names)} names.")
    if pairs is None:
        graded = np.flatnonzero(~np.isnan(grades))
        pairs = soft_targets.grade_pairs(graded, grades[graded], offsets, seed=chosen.seed)
    if not np.any(pairs.target != 0.5):
        raise ValueError("Nothing to learn from: no query has a candidate that is preferred to another.")
    twins = np.arange(len(offsets) - 1) if twins is None else np.asarray(twins)
    data = Dataset(features, offsets, pairs.sorted(), fill_grades(grades, pairs, offsets), twins)
    validation = Validation(data, chosen)
    results = [run_trial(validation, trial, chosen) for trial in plan_trials(chosen)]
    return finish(data, names, chosen, validation, results)


def fill_grades(
    grades: np.ndarray, votes: Pairs, offsets: np.ndarray, neither_share: np.ndarray | None = None
) -> np.ndarray:
    """`grades`, with Bradley-Terry grades for the queries that have only preferences."""
    ungraded = groups.spread(groups.sums(~np.isnan(grades), offsets) < 2, offsets)
    votes = votes.take(ungraded[votes.a])
    if not len(votes):
        return grades
    return np.where(ungraded, bradley_terry.preference_grades(votes, offsets, neither_share).grades, grades)


def finish(
    data: Dataset,
    feature_names: Sequence[str],
    settings: Settings,
    validation: Validation,
    results: list[TrialResult],
    progress: Progress = no_progress,
) -> Fit:
    """Choose among the `results`, which come in the order of `plan_trials`, and fit the choice to `data`."""
    best, shown = choose(validation, results, blend=not settings.for_export)
    members, histories, count = [], [], len(best.members)
    for done, result in enumerate(best.members):
        kind = KINDS[result.trial.kind]
        scaling, inputs = scale(data, result.trial, settings)
        learner = make_learner(kind, settings, validation.judged_rows)
        fitted = learner.fit(inputs, result.setting, _part_of(progress, done, count))
        members.append(Member(scaling, fitted.scorer.times(result.factor * best.factor / count)))
        histories.append(
            MemberHistory(
                kind=result.trial.kind,
                within_query=scaling.within_query,
                knob=learner.knob,
                setting=result.setting,
                converged=fitted.converged,
                training_curve=fitted.curve,
                validation_curve=result.curve,
            )
        )
    tried = [_describe(option, chosen=option is best) for option in shown]
    return Fit(Ranker(tuple(feature_names), tuple(members)), tried, histories, int(validation.held.sum()))


def _part_of(progress: Progress, done: int, count: int) -> Progress:
    return lambda share: progress((done + share) / count)


def _describe(option: Option, *, chosen: bool) -> Tried:
    ndcg = option.ndcg[~np.isnan(option.ndcg)]
    return Tried(
        kinds=[member.trial.kind for member in option.members],
        within_query=any(member.trial.scope != "fixed" for member in option.members),
        ndcg=float(ndcg.mean()) if len(ndcg) else None,
        loss=float(option.loss.mean()) if len(option.loss) else None,
        chosen=chosen,
    )


def _check(features: np.ndarray, offsets: np.ndarray, grades: np.ndarray, pairs: Pairs) -> None:
    if features.ndim != 2 or not features.size:
        raise ValueError(
            "The features must be a table with a row for each candidate, and at least one column."
        )
    if np.isinf(features).any() or np.isinf(grades).any():
        raise ValueError("Features and grades must be finite. Use NaN for a missing value.")
    if len(offsets) < 2 or offsets[0] != 0 or offsets[-1] != len(features) or np.any(np.diff(offsets) < 0):
        raise ValueError(f"The offsets must rise from 0 to the number of rows, {len(features)}.")
    if grades.shape != (len(features),):
        raise ValueError("There must be one grade for each row. Use NaN for an unjudged candidate.")
    rows, query = np.concatenate([pairs.a, pairs.b]), groups.query_of_rows(offsets)
    if np.any((rows < 0) | (rows >= len(features))) or np.any(query[pairs.a] != query[pairs.b]):
        raise ValueError("Each pair must join two rows of the same query.")
    if not np.all((pairs.target >= 0) & (pairs.target <= 1) & (pairs.weight > 0) & np.isfinite(pairs.weight)):
        raise ValueError("Targets must lie between 0 and 1, and weights above 0.")
