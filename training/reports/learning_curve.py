"""The learning curve: a linear RankNet, fitted to ever more of the training queries."""

from collections.abc import Callable
from typing import TypedDict

import numpy as np

import rankmath
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Query
from annotations.report_cache import Parts, ReportKind
from evaluation.held_out.scoring import load_held_out, mean_figure
from evaluation.held_out.verdicts import Side, differences
from evaluation.report_types import Interval, Number
from projects.models import Project
from rankmath.fitting.dataset import Dataset
from training.features import build_features, compute_features
from training.reports.trend import no_answer, trend_of
from training.runs.targets import by_people, training_targets

SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
# Each share below the whole is drawn this many times, so that one lucky draw does not bend the curve.
DRAWS = 3
FEWEST_QUERIES = 2
TOO_FEW = "No curve yet: it takes judged held-out queries, and at least four judged training queries."


class CurvePoint(TypedDict):
    queries: int
    judgments: int
    ndcg: Number
    ndcg_ci: Interval
    judged_share: Number


def _compute(project: Project, k: int, source: str | None, progress: Callable[[float, str], None]) -> Parts:
    held, points, sides = load_held_out(project, source), [], []
    index = load_index(project, split=Query.Split.TRAIN)
    if held.relevance.counted.any() and len(index):
        targets, matrix = training_targets(index, by_people(load_labels(index))), build_features(index)
        data = Dataset(matrix.values, index.offsets, targets.pairs, targets.grades, index.twin_groups)
        held_features = compute_features(held.index, matrix.recipe)
        teaching = np.unique(data.pair_queries[data.pairs.target != 0.5])
        for share in SHARES:
            progress(0.1 + 0.45 * share, f"Fitting to {share:.0%} of the training queries")
            count = round(share * len(teaching))
            if count < FEWEST_QUERIES or not matrix.recipe.names:
                continue
            draws = [_draw(data, teaching, count, seed) for seed in range(DRAWS if share < 1 else 1)]
            scores = [_fitted(data.take(draw)).predict(held_features, held.index.offsets) for draw in draws]
            ndcg = np.mean([held.ndcg(one, k) for one in scores], axis=0)
            judged = mean_figure(np.mean([held.judged_share(one, k) for one in scores], axis=0))["mean"]
            mean, answers = mean_figure(ndcg), round(np.mean([targets.answers[draw].sum() for draw in draws]))
            sides.append(Side("Training on all queries" if share == 1 else "training on half", ndcg, judged))
            points.append(
                CurvePoint(
                    queries=count,
                    judgments=answers,
                    ndcg=mean["mean"],
                    ndcg_ci=mean["ci"],
                    judged_share=judged,
                )
            )
    doubling = differences([(sides[-1], sides[-2])])[0] if len(sides) > 1 else None
    answer = (
        trend_of(doubling, points[-2]["judgments"], points[-1]["judgments"], held.relevance.source)
        if doubling
        else no_answer(TOO_FEW)
    )
    return {"points": points, "last_doubling": doubling, "answer": answer}


def _draw(data: Dataset, teaching: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A seed's larger draws hold its smaller ones, as if labels were added."""
    return np.sort(teaching[np.argsort(data.twin_order(seed)[teaching], kind="stable")[:count]])


def _fitted(data: Dataset) -> rankmath.Ranker:
    return rankmath.fit(
        data.features, data.offsets, pairs=data.pairs, grades=data.grades, twins=data.twins, kind="ranknet"
    ).ranker


CURVE = ReportKind("learning_curve", _compute, slow=True)
