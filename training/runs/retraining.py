"""Starting a run when enough has changed. Triggers that come while one is under way make one run after it."""

from datetime import datetime, timedelta

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotations.counting import BY_REASON, Purpose, uncounted_annotators
from annotations.labels import labels_stamps
from annotations.models import Judgment, Query
from projects.models import Project
from training.models import LoopState, Run
from training.runs.starting import retrain_options, runs_of, start_run, unfinished_run


def start_due_runs() -> None:
    """A project in which nothing has changed since the last look costs no query of its own."""
    projects = Project.objects.filter(Q(retrain_after_judgments__gt=0) | Q(retrain_every_hours__gt=0))
    states, stamps = LoopState.objects.in_bulk(), labels_stamps(projects)
    last_start = Run.objects.filter(project=OuterRef("pk")).order_by("-pk").values("created_at")[:1]
    for project in projects.defer("instructions").annotate(since=Subquery(last_start)):
        state, since = states.get(project.pk) or LoopState(), project.since
        inputs = stamps.get(project.pk), project.retrain_after_judgments, state.trained_revision, since
        situation = " ".join(map(str, [*inputs, _hours_have_passed(project, since)]))
        if state.no_run_due == situation or unfinished_run(project):
            continue
        if trigger := reason_to_retrain(project):
            start_run(project, retrain_options(project), trigger=trigger)
        else:
            LoopState.objects.update_or_create(project=project, defaults={"no_run_due": situation})


def reason_to_retrain(project: Project) -> str:
    """Counted from the start of the last run, also one that failed, so that a failure is not repeated."""
    last = runs_of(project).first()
    since = last.created_at if last else None
    wanted, hours = project.retrain_after_judgments, project.retrain_every_hours
    if wanted and has_new_judgments(project, wanted, since):
        return f"After {wanted:,} new judgments" if wanted > 1 else "After a new judgment"
    due = _hours_have_passed(project, since)
    if due and (has_new_judgments(project, 1, since) or (last and _data_changed(project))):
        return f"Every {hours:,} hours" if hours > 1 else "Every hour"
    return ""


def note_finished_run(project: Project) -> None:
    LoopState.objects.update_or_create(project=project, defaults={"trained_revision": project.revision})


def _hours_have_passed(project: Project, since: datetime | None) -> bool:
    hours = project.retrain_every_hours
    return bool(hours) and timezone.now() - (since or project.created_at) >= timedelta(hours=hours)


def has_new_judgments(project: Project, count: int, since: datetime | None, *, duels: bool = True) -> bool:
    """Whether this many have come in that a model would learn from.

    So held-out judgments have no say in which models exist, and nor has anyone who is excluded.
    """
    judgments = Judgment.objects.visible(project)
    teaching = judgments.filter(
        query__split=Query.Split.TRAIN, kind__in=[Judgment.Kind.PREFERENCE, Judgment.Kind.GRADE]
    )
    reasons = [reason for reason, purposes in BY_REASON.items() if Purpose.TRAINING not in purposes]
    reasons += [Judgment.Reason.OUTDATED] if duels else [Judgment.Reason.OUTDATED, Judgment.Reason.DUEL]
    teaching = teaching.exclude(reason__in=reasons)
    teaching = teaching.exclude(annotator__in=uncounted_annotators(project, Purpose.TRAINING))
    # The first look is one row, and spares an idle project the second.
    return _are_newer(judgments, 1, since) and _are_newer(teaching, count, since)


def _are_newer(judgments: QuerySet[Judgment], count: int, since: datetime | None) -> bool:
    newest_first = judgments.order_by("-pk").values_list("created_at", flat=True)
    return any(since is None or created_at > since for created_at in newest_first[count - 1 : count])


def _data_changed(project: Project) -> bool:
    return not LoopState.objects.filter(project=project, trained_revision=project.revision).exists()
