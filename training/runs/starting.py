"""Starting a run, and finding out how it stands."""

import hashlib
from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from projects.jobs.queueing import enqueue
from projects.jobs.runner import cancel
from projects.models import Job, Project
from rankmath.fitting.kinds import AUTO
from training.features.engine_search import SOLR
from training.features.snapshots import engine_for_export
from training.models import FinishedTrial, Run
from training.runs.options import checked_options
from training.runs.versions import find_model, promoted_model


def start_run(
    project: Project, options: Mapping[str, Any] | None = None, user: User | None = None, trigger: str = ""
) -> Run:
    """Queues a run. Asking again for one that has not started yet gives the same run."""
    checked = checked_options(options or {})
    if checked["selection"] == "hard":
        find_model(project)
    if checked["for_export"] and checked["kind"] == AUTO:
        engine = engine_for_export(project)
        # Without a plugin, OpenSearch and Elasticsearch can run only a linear model.
        checked["kind"] = "ranknet" if engine and engine.kind != SOLR else AUTO
    key = hashlib.sha256(repr(checked).encode()).hexdigest()
    with transaction.atomic():
        job = enqueue(project, "pair_set", user=user, key=key)
        values = {"project": project, "options": checked, "trigger": trigger, "created_by": user}
        return Run.objects.get_or_create(job=job, defaults=values)[0]


def retrain_options(project: Project) -> dict[str, Any]:
    """To retrain is to make the promoted model again, from today's judgments.

    A first model is one that the project's engine can run, or a duel would be spent on one that it cannot.
    """
    if promoted := promoted_model(project):
        return promoted.run.options
    return {"for_export": True} if engine_for_export(project) else {}


def runs_of(project: Project) -> QuerySet[Run]:
    runs = Run.objects.filter(project=project).select_related("model", "created_by")
    return runs.defer("model__details").order_by("-pk")


def unfinished_run(project: Project) -> Run | None:
    return next((run for run in runs_of(project).filter(outcome="") if not run.state.finished), None)


def cancel_run(run: Run) -> None:
    if run.job:
        cancel(run.job)


def run_of(step: Job) -> Run:
    return Run.objects.select_related("project", "pair_set").get(job=step.root_id or step.pk)


def close_run(step: Job, *, done: bool = False) -> None:
    """Records that the run is done, or else that it ended as `step` did. The first ending stands."""
    first = step.root_id or step.pk
    outcome = Job.Status.DONE if done else step.status
    Run.objects.filter(job=first, outcome="").update(
        outcome=outcome, error=step.error, finished_at=timezone.now()
    )
    FinishedTrial.objects.filter(run__job=first).delete()
