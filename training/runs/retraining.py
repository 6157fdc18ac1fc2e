"""Starting a run when enough has changed. Triggers that come while one is under way make one run after it."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from annotations.models import Judgment, Query
from projects.models import Project
from training.models import LoopState
from training.runs.starting import runs_of, start_run, unfinished_run
from training.runs.versions import promoted_model


def start_due_runs() -> None:
    for project in Project.objects.filter(Q(retrain_after_judgments__gt=0) | Q(retrain_every_hours__gt=0)):
        if not unfinished_run(project) and (trigger := reason_to_retrain(project)):
            promoted = promoted_model(project)
            start_run(project, promoted.run.options if promoted else None, trigger=trigger)


def reason_to_retrain(project: Project) -> str:
    """Counted from the start of the last run, also one that failed, so that a failure is not repeated."""
    last = runs_of(project).first()
    since = last.created_at if last else None
    wanted, hours = project.retrain_after_judgments, project.retrain_every_hours
    if wanted and _has_new_judgments(project, wanted, since):
        return f"After {wanted:,} new judgments" if wanted > 1 else "After a new judgment"
    due = hours and timezone.now() - (since or project.created_at) >= timedelta(hours=hours)
    if due and (_has_new_judgments(project, 1, since) or (last and _data_changed(project))):
        return f"Every {hours:,} hours" if hours > 1 else "Every hour"
    return ""


def note_finished_run(project: Project) -> None:
    LoopState.objects.update_or_create(project=project, defaults={"trained_revision": project.revision})


def _has_new_judgments(project: Project, count: int, since: datetime | None) -> bool:
    """Only those of training queries count: held-out judgments must not decide which models exist."""
    newest_first = Judgment.objects.visible(project).order_by("-pk").values_list("created_at", flat=True)
    teaching = newest_first.filter(
        query__split=Query.Split.TRAIN, kind__in=[Judgment.Kind.PREFERENCE, Judgment.Kind.GRADE]
    )
    # The first look is one row, and spares an idle project the second.
    return all(
        any(since is None or created_at > since for created_at in rows)
        for rows in (newest_first[:1], teaching[count - 1 : count])
    )


def _data_changed(project: Project) -> bool:
    return not LoopState.objects.filter(project=project, trained_revision=project.revision).exists()
