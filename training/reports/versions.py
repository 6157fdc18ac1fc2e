"""Every model version's NDCG, rescored on today's held-out labels."""

from itertools import pairwise
from typing import TypedDict

from annotations.data.rankings import load_scores
from annotations.report_cache import Freshness, Parts, ReportKind
from evaluation.held_out.report_types import Difference
from evaluation.held_out.scoring import load_held_out, mean_figure, metric_name
from evaluation.held_out.verdicts import Side, differences
from evaluation.report_types import Interval, Number
from projects.models import Project
from training.reports.trend import Trend, trend_of
from training.runs.versions import promoted_model, versions_of

NO_HALF = "Whether more labels help will show once a model has twice the judgments of an earlier one."


class VersionScore(TypedDict):
    """`judgments` is how many it learned from, and `step` compares it with the one listed before it.

    Its `queries` are fewer than the history's if it could have learned from some that are held out today.
    """

    number: int
    kind: str
    ranking: int
    promoted: bool
    judgments: int
    queries: int
    ndcg: Number
    ndcg_ci: Interval
    judged_share: Number
    step: Difference | None


class VersionHistory(TypedDict):
    """`trend` compares the newest model with the last that had at most half as many judgments."""

    metric: str
    queries: int
    chance: Number
    versions: list[VersionScore]
    trend: Trend
    verdict: str
    freshness: Freshness


def version_history(
    project: Project, *, k: int = 10, source: str | None = None, wait: bool = False
) -> VersionHistory:
    """Oldest first. A long history is thinned to the models that keep their scores."""
    scored = versions_of(project).filter(ranking__scoring_error="", ranking__shelved=False)
    shown = sorted(scored.values_list("number", flat=True))
    promoted = [model.number for model in [promoted_model(project)] if model]
    figures = VERSIONS.figures(project, wait=wait, k=k, source=source or None, numbers=shown)
    history: VersionHistory = figures["history"]
    for version in history["versions"]:
        version["promoted"] = version["number"] in promoted
    return {**history, "freshness": figures.freshness}


def _compute(project: Project, k: int, source: str | None, numbers: list[int]) -> Parts:
    held, versions, sides = load_held_out(project, source), [], []
    for model in (
        versions_of(project).filter(number__in=numbers).select_related("ranking", "pair_set").reverse()
    ):
        if model.ranking is None:
            continue
        scores, fair = load_scores(model.ranking, held.index), held.fair_to(model.ranking)
        side = Side(model.name, fair.ndcg(scores, k), mean_figure(fair.judged_share(scores, k))["mean"])
        mean = mean_figure(side.ndcg)
        sides.append(side)
        versions.append(
            VersionScore(
                number=model.number,
                kind=model.kind,
                ranking=model.ranking.pk,
                promoted=False,
                judgments=model.pair_set.summary["answers"],
                queries=mean["queries"],
                ndcg=mean["mean"],
                ndcg_ci=mean["ci"],
                judged_share=side.judged_share,
                step=None,
            )
        )
    steps = differences([(later, earlier) for earlier, later in pairwise(sides)])
    for version, step in zip(versions[1:], steps, strict=True):
        version["step"] = step
    counts = [version["judgments"] for version in versions]
    half = max((at for at, count in enumerate(counts) if count <= counts[-1] / 2), default=None)
    trend, verdict = "withheld", NO_HALF
    if half is not None:
        (doubling,) = differences([(sides[-1], sides[half])])
        trend, verdict = trend_of(doubling, counts[half], counts[-1], held.relevance.source)
    chance = mean_figure(held.chance(k))
    basis = {
        "metric": metric_name(held.relevance.source, k),
        "queries": chance["queries"],
        "chance": chance["mean"],
    }
    return {"history": {**basis, "versions": versions, "trend": trend, "verdict": verdict}}


VERSIONS = ReportKind("version_history", _compute)
