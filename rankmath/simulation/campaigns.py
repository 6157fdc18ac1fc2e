"""Simulated annotators answer what the planner asks, and the trainer learns from their answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rankmath import groups
from rankmath.fitting import soft_targets
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.kinds import Settings
from rankmath.fitting.sources import CurrentRanking
from rankmath.fitting.training import finish, run_trials
from rankmath.metrics import measures
from rankmath.pairs import Pairs
from rankmath.planning import guided
from rankmath.planning.pair_draws import NO_PAIRS, draw_pairs, random_pairs
from rankmath.simulation.baseline_plans import plain_pairs, top_pairs

Asking = Literal["better", "how_much", "grade"]
Arm = Literal["guided", "random", "top", "plain"]
BUDGETS = (50, 100, 200, 400, 800, 1600, 3200)
MOST_SCREENS = 100_000


@dataclass(frozen=True)
class GradedQueries:
    """Candidates whose true grades are all known.

    `lean` is an order that the planner may start from, and `current` holds the current ranking's scores.
    """

    features: np.ndarray
    grades: np.ndarray
    offsets: np.ndarray
    twins: np.ndarray
    lean: np.ndarray | None = None
    current: np.ndarray | None = None

    def take(self, queries: np.ndarray) -> "GradedQueries":
        rows, offsets = groups.take_queries(self.offsets, queries)
        lean, current = (None if scores is None else scores[rows] for scores in (self.lean, self.current))
        return GradedQueries(
            self.features[rows], self.grades[rows], offsets, self.twins[queries], lean, current
        )

    def folds(self, count: int, seed: int = 0) -> np.ndarray:
        """Each query's fold. Twins stay together, and queries that have an NDCG are dealt out evenly."""
        sets, member_of = np.unique(self.twins, return_inverse=True)
        scorable = np.bincount(member_of, measures.has_order(measures.gains(self.grades), self.offsets)) > 0
        order = np.argsort(scorable + np.random.default_rng(seed).random(len(sets)))
        return np.argsort(order)[member_of] % count

    @cached_property
    def planner_inputs(self) -> np.ndarray:
        return guided.planner_inputs(self.features, self.offsets)


@dataclass(frozen=True)
class SimulatedAnnotator:
    """Sees the gap between two true grades with Gaussian noise of this deviation.

    A gap of at most ½ is a tie, and on five steps one of at most 1½ is slight. When grading, each of the two
    grades carries half of the noise's variance, and is rounded.
    """

    asking: Asking = "better"
    noise: float = 0.6

    def answer(self, grades: np.ndarray, pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each pair the probability that its first wins or, when grading, its two grades."""
        seen = grades[pairs] + rng.normal(0, self.noise / np.sqrt(2), pairs.shape)
        if self.asking == "grade":
            return np.clip(np.round(seen), 0, np.ceil(grades.max()))
        gap = seen[:, 0] - seen[:, 1]
        clear = 1.5 if self.asking == "how_much" else 0.5
        return 0.5 + 0.25 * np.sign(gap) * ((np.abs(gap) > 0.5).astype(int) + (np.abs(gap) > clear))


class Campaign:
    """The screens that have been answered so far. A screen shows one pair."""

    def __init__(self, data: GradedQueries, annotator: SimulatedAnnotator, arm: Arm, seed: int) -> None:
        self.data, self.annotator, self.arm = data, annotator, arm
        self.grading = annotator.asking == "grade"
        self.asked = NO_PAIRS
        self.answers = np.empty((0, 2) if self.grading else 0)
        self._rng = np.random.default_rng(seed)
        self._fixed_plan = NO_PAIRS
        if arm == "plain":
            self._fixed_plan = plain_pairs(data.offsets, MOST_SCREENS, self._rng, grading=self.grading)
        elif arm == "top" and data.current is not None:
            self._fixed_plan = top_pairs(
                data.current, data.offsets, MOST_SCREENS, self._rng, grading=self.grading
            )

    def pairs(self) -> Pairs:
        if self.grading:
            return soft_targets.grade_pairs(self.asked.ravel(), self.answers.ravel(), self.data.offsets)
        return soft_targets.vote_pairs(self.asked[:, 0], self.asked[:, 1], self.answers)

    def dataset(self) -> Dataset:
        """What a run would freeze now, but with the unjudged queries too."""
        data, pairs = self.data, self.pairs().sorted()
        grades = np.full(len(data.grades), np.nan)
        if self.grading:
            grades = soft_targets.mean_grades(self.asked.ravel(), self.answers.ravel(), len(grades))
        grades = soft_targets.fill_grades(grades, pairs, data.offsets)
        current = None if data.current is None else CurrentRanking("current ranking", data.current)
        return Dataset(data.features, data.offsets, pairs, grades, data.twins, current=current)

    def ask_until(self, budget: int) -> None:
        while (left := budget - len(self.asked)) > 0:
            batch = self._next_batch(left)[:left]
            answers = self.annotator.answer(self.data.grades, batch, self._rng)
            self.asked = np.concatenate([self.asked, batch])
            self.answers = np.concatenate([self.answers, answers])

    def _next_batch(self, left: int) -> np.ndarray:
        data, batch = self.data, self._fixed_plan[len(self.asked) :]
        if self.arm == "guided":
            batch = guided.plan_pairs(
                data.planner_inputs,
                data.offsets,
                self.pairs(),
                min(left, guided.batch_size(len(self.asked))),
                barred=self.asked if self.grading else NO_PAIRS,
                grading=self.grading,
                lean=data.lean,
                seed=int(self._rng.integers(2**31)),
            )
        if not len(batch):
            batch = random_pairs(data.offsets, left, self.asked, self._rng, grading=self.grading)
        if not len(batch):
            # Everything has been asked, so the rest of the budget buys second opinions.
            batch = draw_pairs(data.offsets, np.ones(len(data.grades)), 4 * left + 50, self._rng)
        if not len(batch):
            raise ValueError("No training query has two candidates to compare.")
        return batch


def learning_curve(
    campaign: Campaign, test: GradedQueries, budgets: Sequence[int], kind: str = "ranknet", k: int = 10
) -> Iterator[np.ndarray]:
    """At each of the rising `budgets`, the NDCG of each query of `test` under a model trained as in a run."""
    settings, names = Settings(kind=kind, k=k), [""] * test.features.shape[1]
    for budget in budgets:
        campaign.ask_until(budget)
        data = campaign.dataset().paired()
        scores = np.zeros(len(test.grades)) if test.current is None else test.current
        if data.pairs.decided:
            ranker = finish(data, names, settings, [run_trials(data, settings)]).ranker
            scores = ranker.predict(test.features, test.offsets)
        yield measures.ndcg(scores, test.grades, test.offsets, k)
