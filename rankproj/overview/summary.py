"""Everything on the overview. Each part is stored by whoever computes it, so gathering them is quick."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from typing import Any, TypedDict, TypeVar, cast

from annotations.queue.progress import queue_progress
from annotations.report_cache import Freshness, Pending
from evaluation.held_out.report_types import HeldOutReport, Outcome
from evaluation.held_out.reports import held_out_report
from evaluation.report_types import Interval, Number
from projects.errors import Refusal
from projects.models import Project, Role
from rankproj.overview.next_step import next_step
from rankproj.overview.progress import Progress, load_progress
from rankproj.overview.standing import Standing
from rankproj.overview.steps import Step
from training.models import ModelVersion
from training.reports.versions import VersionHistory, version_history
from training.runs.teachers import why_outdated
from training.runs.versions import promoted_model

Part = TypeVar("Part")


class Queue(TypedDict):
    """Pairs are planned in batches, so few `waiting` does not mean that little is left."""

    waiting: int
    out: int
    annotators_at_work: int
    unjudgeable: int
    retired: int


class Score(TypedDict):
    """`outcome` and `verdict` compare the model with the current ranking, or else its strongest baseline."""

    metric: str
    ndcg: Number
    ndcg_ci: Interval
    chance: Number
    judged_share: Number
    queries: int
    outcome: Outcome
    verdict: str
    freshness: Freshness


class Model(TypedDict):
    """Post `options` to `runs/` to retrain it. `outdated` says what it learned from that no longer counts."""

    number: int
    kind: str
    created_at: datetime
    options: dict[str, Any]
    outdated: str
    held_out: Score | None


class Overview(TypedDict):
    """A part is null while a job in `computing` makes it, after one of the `problems`, or with no model."""

    next_step: Step | None
    progress: Progress | None
    queue: Queue
    model: Model | None
    history: VersionHistory | None
    computing: list[int]
    problems: list[str]


def overview_of(project: Project, role: Role) -> Overview:
    computing, problems = list[int](), list[str]()

    def ready(load: Callable[[Project], Part]) -> Part | None:
        try:
            return load(project)
        except Pending as pending:
            computing.append(pending.job.pk)
        except Refusal as refusal:
            problems.append(str(refusal))
        return None

    progress, model = ready(load_progress), promoted_model(project)
    report = history = None
    if model and model.ranking:
        report = ready(lambda project: held_out_report(project, model.ranking, wait=False))
        history = ready(version_history)
    outdated, step = why_outdated(model) if model else "", None
    if progress:
        standing = Standing(
            project,
            role,
            progress,
            promoted=model,
            promoted_is_outdated=outdated,
            held_out=_score(report)["outcome"] if report else None,
            levelled_off=bool(history and history["trend"] == "flat"),
        )
        step = next_step(standing)
    return Overview(
        next_step=step,
        progress=progress,
        queue=cast(Queue, asdict(queue_progress(project))),
        model=_model(model, outdated, report) if model else None,
        history=history,
        computing=computing,
        problems=problems,
    )


def _model(model: ModelVersion, outdated: str, report: HeldOutReport | None) -> Model:
    return Model(
        number=model.number,
        kind=model.kind,
        created_at=model.created_at,
        options=model.run.options,
        outdated=outdated,
        held_out=_score(report) if report else None,
    )


def _score(report: HeldOutReport) -> Score:
    return Score(
        metric=report["metric"],
        ndcg=report["ndcg"],
        ndcg_ci=report["ndcg_ci"],
        chance=report["chance"],
        judged_share=report["judged_share"],
        queries=report["queries"],
        outcome=report["baselines"][0]["outcome"],
        verdict=report["verdict"],
        freshness=report["freshness"],
    )
