"""Ways of choosing pairs, side by side, over folds and seeds, on all cores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from rankmath.fitting.learner import Progress, no_progress
from rankmath.metrics import measures
from rankmath.simulation.campaigns import (
    Arm,
    Campaign,
    GradedQueries,
    SimulatedAnnotator,
    learning_curve,
)

_RESAMPLES = 1000


class TooFewQueries(ValueError):
    """Some fold would have nothing to score."""


@dataclass(frozen=True)
class Curves:
    """For each arm, `ndcg` is seeds × queries × budgets, over the queries that have an NDCG."""

    budgets: tuple[int, ...]
    ndcg: dict[Arm, np.ndarray]
    folds: np.ndarray  # for each of those queries, the fold that held it out
    annotator: SimulatedAnnotator
    kind: str

    @property
    def queries(self) -> int:
        return len(self.folds)

    @cached_property
    def mean(self) -> dict[Arm, np.ndarray]:
        return {arm: values.mean(axis=(0, 1)) for arm, values in self.ndcg.items()}

    @cached_property
    def resampled(self) -> dict[Arm, np.ndarray]:
        """Bootstrap draws × budgets. The arms share their draw of queries, and each fold draws its runs."""
        rng = np.random.default_rng(self.queries)

        def shares(count: int) -> np.ndarray:
            # Drawing one fewer than there are keeps the variance right where seeds are few.
            drawn = max(count - 1, 1)
            return rng.multinomial(drawn, np.full(count, 1 / count), _RESAMPLES) / drawn

        of_queries, draws = shares(self.queries), {}
        for arm, values in self.ndcg.items():
            draws[arm] = np.zeros((_RESAMPLES, len(self.budgets)))
            for fold in np.unique(self.folds):
                own = self.folds == fold
                draws[arm] += np.einsum(
                    "ds,sdb->db", shares(len(values)), of_queries[:, own] @ values[:, own]
                )
        return draws


def simulate(
    data: GradedQueries,
    annotator: SimulatedAnnotator,
    budgets: Sequence[int],
    *,
    arms: Sequence[Arm] = ("guided", "random"),
    kind: str = "ranknet",
    folds: int = 5,
    seeds: Sequence[int] = range(5),
    processes: int = -1,
    progress: Progress = no_progress,
) -> Curves:
    """All arms have the same annotator, current ranking and trainer, and are scored on the true grades."""
    from joblib import Parallel, delayed

    scorable = measures.has_order(measures.gains(data.grades), data.offsets)
    if (found := len(np.unique(data.twins[scorable]))) < folds:
        raise TooFewQueries(
            f"{folds} folds take as many unrelated queries with different grades, and there are {found}."
        )
    fold_of = data.folds(folds)
    runs = list(product(range(folds), range(len(seeds))))
    results = Parallel(processes, return_as="generator")(
        delayed(_run_arms)(data, fold_of == fold, arms, annotator, budgets, kind, seeds[at] * folds + fold)
        for fold, at in runs
    )
    ndcg = np.empty((len(arms), len(seeds), len(fold_of), len(budgets)))
    for done, ((fold, at), result) in enumerate(zip(runs, results, strict=True)):
        ndcg[:, at][:, fold_of == fold] = result
        progress((done + 1) / len(runs))
    return Curves(
        tuple(budgets), dict(zip(arms, ndcg[:, :, scorable], strict=True)), fold_of[scorable], annotator, kind
    )


def _run_arms(
    data: GradedQueries,
    held: np.ndarray,
    arms: Sequence[Arm],
    annotator: SimulatedAnnotator,
    budgets: Sequence[int],
    kind: str,
    seed: int,
) -> np.ndarray:
    train, test = data.take(~held), data.take(held)
    campaigns = (Campaign(train, annotator, arm, seed) for arm in arms)
    return np.array([np.column_stack(list(learning_curve(one, test, budgets, kind))) for one in campaigns])
