"""Every model's NDCG on today's held-out labels, with the learning curve, and whether more would help."""

from itertools import pairwise
from typing import TypedDict

from annotations.data.rankings import load_scores
from annotations.report_cache import Figures, Freshness, Parts, Pending, ReportKind, is_small
from evaluation.held_out.report_types import Difference
from evaluation.held_out.scoring import load_held_out, mean_figure, metric_name
from evaluation.held_out.verdicts import Side, differences
from evaluation.report_types import Interval, Number
from projects.errors import Refusal
from projects.models import Project
from training.models import ModelVersion
from training.reports.learning_curve import CURVE, CurvePoint
from training.reports.trend import Trend, no_answer, one_answer, trend_of
from training.runs.versions import load_ranker, promoted_model, versions_of

NO_MODEL = "A learning curve needs a project that can be trained. Train a model first."
NOT_ASKED_FOR = "The learning curve will tell whether more judgments would help."
UNDER_WAY = "A worker is finding out whether more judgments would help."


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
    """`points` are the learning curve, and `last_doubling` compares its last two.

    They are empty until a worker has fitted them, and `curve_job` names the job that is doing so.
    """

    metric: str
    queries: int
    chance: Number
    versions: list[VersionScore]
    points: list[CurvePoint]
    last_doubling: Difference | None
    curve_job: int | None
    trend: Trend
    verdict: str
    freshness: Freshness


def version_history(
    project: Project, *, k: int = 10, source: str | None = None, wait: bool = False, fit_curve: bool = False
) -> VersionHistory:
    """Oldest first. A long history is thinned to the models that keep their scores.

    A large project's curve takes minutes, so it is fitted only for a caller that asks by `fit_curve`.
    """
    scored = versions_of(project).filter(ranking__scoring_error="", ranking__shelved=False)
    shown = sorted(scored.values_list("number", flat=True))
    promoted = [model.number for model in [promoted_model(project)] if model]
    models = VERSIONS.figures(project, wait=wait, k=k, source=source or None, numbers=shown)
    history: VersionHistory = models["history"]
    for version in history["versions"]:
        version["promoted"] = version["number"] in promoted

    curve, job, answer = None, None, no_answer(NOT_ASKED_FOR)
    try:
        curve = _curve(project, k, source or None, fit_curve)
    except Pending as pending:
        job, answer = pending.job.pk, no_answer(UNDER_WAY)
    except Refusal as refusal:
        answer = no_answer(str(refusal))
    answer = one_answer(curve["answer"] if curve else answer, models["answer"])
    # A client waits for current figures, so an older curve is held against only those who asked for one.
    is_older = fit_curve and curve is not None and not curve.freshness["current"]
    return {
        **history,
        "points": curve["points"] if curve else [],
        "last_doubling": curve["last_doubling"] if curve else None,
        "curve_job": job,
        "trend": answer["trend"],
        "verdict": answer["verdict"],
        "freshness": curve.freshness if curve and is_older else models.freshness,
    }


def _curve(project: Project, k: int, source: str | None, is_asked_for: bool) -> Figures | None:
    newest = versions_of(project).first()
    if newest is None:
        raise Refusal(NO_MODEL)
    if is_asked_for or is_small(project):
        return CURVE.figures(project, k=k, source=source)
    stored = CURVE.stored(project, k=k, source=source)
    if stored and (stored.freshness["current"] or stored.freshness["computed_at"] > newest.created_at):
        return stored
    return None


def _compute(project: Project, k: int, source: str | None, numbers: list[int]) -> Parts:
    held, versions, sides = load_held_out(project, source), [], []
    listed = versions_of(project).filter(number__in=numbers).exclude(ranking=None)
    models = list(listed.select_related("ranking", "pair_set", "run").reverse())
    for model in models:
        assert model.ranking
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
    answer = None
    if (half := _like_the_newest_with_half(models)) is not None:
        (doubling,) = differences([(sides[-1], sides[half])])
        before, after = versions[half]["judgments"], versions[-1]["judgments"]
        answer = trend_of(doubling, before, after, held.relevance.source)
    chance = mean_figure(held.chance(k))
    basis = {
        "metric": metric_name(held.relevance.source, k),
        "queries": chance["queries"],
        "chance": chance["mean"],
    }
    return {"history": {**basis, "versions": versions}, "answer": answer}


def _like_the_newest_with_half(models: list[ModelVersion]) -> int | None:
    """The place of the last model that differs from the newest only in having about half its judgments."""
    for place in reversed(range(len(models) - 1)):
        model, newest = models[place], models[-1]
        judgments, now = (one.pair_set.summary["answers"] for one in (model, newest))
        if (
            0 < now / 4 <= judgments <= now / 2
            and model.run.options == newest.run.options
            and load_ranker(model).feature_names == load_ranker(newest).feature_names
        ):
            return place
    return None


VERSIONS = ReportKind("version_history", _compute)
