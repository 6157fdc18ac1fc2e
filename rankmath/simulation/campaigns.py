"""Simulated annotators answer what the planner asks, and the trainer learns from their answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rankmath import groups
from rankmath.fitting import soft_targets
from rankmath.fitting.training import fit
from rankmath.metrics import measures
from rankmath.pairs import Pairs
from rankmath.planning import guided
from rankmath.planning.pair_draws import NO_PAIRS, draw_pairs, random_pairs

Asking = Literal["better", "how_much", "grade"]
Arm = Literal["guided", "random"]
ARMS: tuple[Arm, ...] = ("guided", "random")
BUDGETS = (50, 100, 200, 400, 800, 1600, 3200)


@dataclass(frozen=True)
class GradedQueries:
    """Candidates whose true grades are all known. `lean` is an order that the planner may start from."""

    features: np.ndarray
    grades: np.ndarray
    offsets: np.ndarray
    twins: np.ndarray
    lean: np.ndarray | None = None

    def take(self, queries: np.ndarray) -> "GradedQueries":
        rows, offsets = groups.take_queries(self.offsets, queries)
        lean = None if self.lean is None else self.lean[rows]
        return GradedQueries(self.features[rows], self.grades[rows], offsets, self.twins[queries], lean)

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

    def pairs(self) -> Pairs:
        if self.grading:
            return soft_targets.grade_pairs(self.asked.ravel(), self.answers.ravel(), self.data.offsets)
        return soft_targets.vote_pairs(self.asked[:, 0], self.asked[:, 1], self.answers)

    def grades(self) -> np.ndarray | None:
        if not self.grading:
            return None
        return soft_targets.mean_grades(self.asked.ravel(), self.answers.ravel(), len(self.data.grades))

    def ask_until(self, budget: int) -> None:
        while (left := budget - len(self.asked)) > 0:
            batch = self._next_batch(left)[:left]
            answers = self.annotator.answer(self.data.grades, batch, self._rng)
            self.asked = np.concatenate([self.asked, batch])
            self.answers = np.concatenate([self.answers, answers])

    def _next_batch(self, left: int) -> np.ndarray:
        data, batch = self.data, NO_PAIRS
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
    train = campaign.data
    for budget in budgets:
        campaign.ask_until(budget)
        pairs, grades, scores = campaign.pairs(), campaign.grades(), np.zeros(len(test.grades))
        if np.any(pairs.target != 0.5):
            paired = np.unique(pairs.queries(train.offsets))
            rows, offsets = groups.take_queries(train.offsets, paired)
            scores = fit(
                train.features[rows],
                offsets,
                pairs=pairs.within(rows, len(train.grades)),
                grades=None if grades is None else grades[rows],
                twins=train.twins[paired],
                kind=kind,
                k=k,
            ).ranker.predict(test.features, test.offsets)
        yield measures.ndcg(scores, test.grades, test.offsets, k)
