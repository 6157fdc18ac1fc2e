"""A trial cross-validates one kind of model under one scaling, independently of the others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.fitting import cross_validation, newton
from rankmath.fitting.boosting import trees_obstacle
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.kinds import AUTO, AUTO_KINDS, KINDS, Settings, make_learner
from rankmath.fitting.learner import Progress, no_progress
from rankmath.fitting.losses import RankNet
from rankmath.fitting.scaling import Scaling, Scope, fit_scaling
from rankmath.metrics import measures

# Cross-validation reads at most this many judged rows, and runs fewer folds as it nears the limit.
_LINEAR_ROWS = 50_000
_NONLINEAR_ROWS = 160_000
_MAX_VALUES = 25_000_000
# A lighter penalty must lower the log loss summed over all answers by this much, or it is taken for noise.
_SLACK = 2.0
# With fewer answers, trees and the network fit noise that cross-validation cannot tell from a gain.
_LEAST_FOR_NONLINEAR = 250
_FACTOR_RANGE = (0.05, 20.0)


class Trial(NamedTuple):
    kind: str
    scope: Scope


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    setting: float  # the penalty, epochs or trees to fit all the data with
    factor: float  # turns the scorer's gaps into log-odds
    scores: np.ndarray  # out of fold, times `factor`, for the rows of `Validation.data`
    curve: list[tuple[float, float]]  # each setting tried, with its validation loss


class Validation:
    """The queries and folds on which every trial of a fit is judged."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        linear = settings.kind != AUTO and KINDS[settings.kind].scorer == "linear"
        budget = min(_LINEAR_ROWS if linear else _NONLINEAR_ROWS, _MAX_VALUES // data.features.shape[1])
        self.judged_rows = int(data.judged_rows.sum())
        self.sample = data.paired().sample(budget, settings.seed)
        self.data = self.sample.judged()
        folds = int(
            np.clip(budget * (2 if linear else 1) // len(self.data.grades), 1, cross_validation.FOLDS)
        )
        self.masks = cross_validation.fold_masks(self.data, settings.seed, folds)
        self.held = sum(self.masks, np.zeros(self.data.query_count, bool))
        self.pairs = self.data.pairs.take(self.held[self.data.pair_queries])
        self._loss = RankNet(self.pairs, len(self.data.grades))
        self.answers = max(self._loss.total_weight, 1.0)
        self._k = settings.k

    def calibrate(self, scores: np.ndarray) -> tuple[float, float]:
        """The multiple of `scores` that predicts the held-out pairs best, and its mean log loss."""
        if not self.masks:
            return 1.0, np.nan
        deviation = float(groups.centered(scores, self.data.offsets).std()) or 1.0
        unit = (scores / deviation).astype(np.float32)
        # The penalty keeps the multiple finite when every pair is in the right order.
        best = newton.minimize(unit[:, None], self._loss, penalty=0.25, start=np.ones(1), tolerance=1e-6)
        size = float(np.clip(best.weights[0], *_FACTOR_RANGE))
        loss = (
            best.curve[-1]
            if size == best.weights[0]
            else self._loss(unit * size).value / self._loss.total_weight
        )
        return size / deviation, loss

    def per_query(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The NDCG (NaN where there is none) and the mean log loss of each held-out query."""
        pairs, count = self.pairs, self.data.query_count
        losses = self._loss.terms(scores[pairs.a] - scores[pairs.b], pairs.target)[0]
        totals = np.bincount(pairs.queries(self.data.offsets), pairs.weight * losses, count)
        ndcg = measures.ndcg(scores, self.data.grades, self.data.offsets, self._k)
        return ndcg[self.held], totals[self.held] / self.data.query_weights[self.held]


def plan_trials(settings: Settings, teacher: Dataset) -> list[Trial]:
    """The trials for one teacher's labels, the simplest first. `auto` goes on without trees if it must."""
    trials = _wanted_trials(settings, teacher)
    if settings.kind == AUTO and missing_trees(settings, teacher):
        return [trial for trial in trials if KINDS[trial.kind].scorer != "trees"]
    return trials


def missing_trees(settings: Settings, teacher: Dataset) -> str:
    """What to install, if these settings would try trees and this machine cannot grow them."""
    wants_trees = any(KINDS[trial.kind].scorer == "trees" for trial in _wanted_trials(settings, teacher))
    return trees_obstacle() if wants_trees else ""


def _wanted_trials(settings: Settings, teacher: Dataset) -> list[Trial]:
    kinds = list(AUTO_KINDS) if settings.kind == AUTO else [settings.kind]
    if settings.for_export:
        # Elasticsearch and OpenSearch cannot run a network, so `auto` does not choose one.
        return [Trial(kind, "fixed") for kind in kinds if len(kinds) == 1 or KINDS[kind].scorer != "network"]
    trials = []
    for kind in kinds[:1] if teacher.pairs.weight.sum() < _LEAST_FOR_NONLINEAR else kinds:
        scaling = settings.scaling
        if settings.kind == AUTO and scaling == "auto":
            scaling = AUTO_KINDS[kind]
        if scaling != "query":
            trials.append(Trial(kind, "fixed"))
        if scaling != "fixed":
            trials.append(within_query(kind))
    return trials


def within_query(kind: str) -> Trial:
    """Trees and the network keep the fixed inputs beside the standardised ones."""
    return Trial(kind, "query" if KINDS[kind].scorer == "linear" else "both")


def scale(data: Dataset, trial: Trial, settings: Settings) -> tuple[Scaling, Dataset]:
    """The trial's scaling, and the judged rows of `data` as its inputs."""
    kind = KINDS[trial.kind]
    if settings.for_export and kind.scorer == "trees":
        scaling = Scaling.identity(data.features.shape[1])
    else:
        scaling = fit_scaling(data.features, trial.scope, affine=settings.for_export)
    # A query's level cancels in these losses, and taking it out first spares float32 the cancellation.
    centered = kind.scorer == "linear" and kind.loss != "pointwise" and not scaling.within_query
    return scaling, data.judged(scaling, centered=centered)


def run_trial(
    validation: Validation, trial: Trial, settings: Settings, progress: Progress = no_progress
) -> TrialResult:
    _, inputs = scale(validation.sample, trial, settings)
    learner = make_learner(KINDS[trial.kind], settings, validation.judged_rows)
    slack = _SLACK / validation.answers if KINDS[trial.kind].scorer == "linear" else 0.0
    found = cross_validation.search(
        learner, inputs, validation.masks, lambda scores: validation.calibrate(scores)[1], progress, slack
    )
    factor, _ = validation.calibrate(found.scores)
    setting = found.setting
    if learner.growth:
        setting = round(setting * (validation.judged_rows / len(inputs.grades)) ** learner.growth)
    return TrialResult(trial, setting, factor, found.scores * np.float32(factor), found.curve)
