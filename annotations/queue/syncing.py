"""Keeping the queue true as leases run out, settings change, and imports come and go."""

import json
from collections.abc import Collection

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations.data.documents import current_documents
from annotations.data.shown_content import shown_fields
from annotations.models import Assignment, Candidate, Question, Queue
from annotations.queue.locks import lock_every_seat, locked_queue
from annotations.queue.overlap import follow_overlap, note_imported_answers, recount
from annotations.queue.progress import assignments_in, held_assignments
from annotations.queue.sql import stored_time
from projects.db.bulk import chunks
from projects.db.prepared import run
from projects.models import Project

State = Assignment.State


def whole_screens(pks: Collection[int]) -> QuerySet[Assignment]:
    """The assignments with these ids in the API, each with the second grade that its screen may ask for."""
    return Assignment.objects.filter(Q(pk__in=pks) | Q(lead__in=pks))


def release(project: Project, queue: Queue, assignments: QuerySet[Assignment], state: State) -> None:
    questions = set(assignments.values_list("question", flat=True))
    assignments.update(state=state)
    recount(project, queue, questions)


def end_expired_leases(project: Project, queue: Queue) -> None:
    expired = run(
        """UPDATE annotations_seat SET lease_ends_at = NULL WHERE project_id = %s AND lease_ends_at < %s
        RETURNING annotator_id""",
        project.pk,
        stored_time(timezone.now()),
    )
    if expired:
        held = Assignment.objects.filter(annotator__in=[pk for (pk,) in expired], state=State.HELD)
        release(project, queue, held, State.EXPIRED)


def screen_settings(project: Project) -> str:
    return f"{project.asking} {project.top_grade} {project.instructions_version}"


def follow_project(project: Project, queue: Queue) -> None:
    """Applies what has changed in the project since the queue last looked. Mostly that is nothing."""
    follow_overlap(project, queue)
    screen = screen_settings(project)
    if screen == queue.screen_settings and project.revision <= queue.revision:
        return
    queue.epoch += 1
    queue.plan_afresh()

    lock_every_seat(project)
    held = held_assignments(project)
    if screen != queue.screen_settings:
        asked_otherwise = held.exclude(asking=project.asking, top_grade=project.top_grade)
        release(project, queue, asked_otherwise, State.EXPIRED)
        held.update(instructions_version=project.instructions_version)
    names = [field.name for field in shown_fields(project)]
    if set(json.loads(queue.shown_fields)).issubset(names):
        outdate_changed(project, queue, held)
    else:
        # Expired assignments may yet be answered. Their content is checked then, but a hidden field is not.
        assignments_in(project, State.EXPIRED).update(state=State.OUTDATED)
        release(project, queue, held, State.OUTDATED)
    queue.shown_fields = json.dumps(names)
    queue.screen_settings, queue.revision = screen, project.revision


def outdate_changed(project: Project, queue: Queue, assignments: QuerySet[Assignment]) -> None:
    """Withdraws those that show a candidate which is gone, or content which has been replaced."""
    if not assignments.exists():
        return
    askable = Candidate.objects.published(project).filter(
        query__in=assignments.values("query"), retired=False, query__retired=False
    )
    gone = ~Q(left__in=askable) | (~Q(right__in=askable) & Q(right__isnull=False))
    outdated = {
        *assignments.filter(gone).values_list("pk", flat=True),
        *showing_old_content(project, assignments),
    }
    if outdated:
        release(project, queue, Assignment.objects.filter(pk__in=outdated), State.OUTDATED)


def showing_old_content(project: Project, assignments: QuerySet[Assignment]) -> set[int]:
    """Their primary keys. A new version that differs only in fields which nobody sees is no change."""
    sides = [
        row
        for side in ("left", "right")
        for row in assignments.exclude(**{side: None}).values_list(
            "pk", "query", f"{side}__doc_id", f"{side}_document__content"
        )
    ]
    names = [field.name for field in shown_fields(project)]
    versions = current_documents(project, [(query, doc_id) for _, query, doc_id, *_ in sides])
    changed = set()
    for (pk, *_, seen), version in zip(sides, versions, strict=True):
        old, new = seen or {}, version.content if version else {}
        if any(old.get(name) != new.get(name) for name in names):
            changed.add(pk)
    return changed


def count_again(project: Project, questions: QuerySet[Question]) -> None:
    """For when answers have been imported or withdrawn, or someone's answers count differently."""
    for pks in chunks(list(questions.order_by("query").values_list("pk", flat=True)), 300):
        with locked_queue(project) as queue:
            note_imported_answers(project, Question.objects.filter(pk__in=pks))
            recount(project, queue, pks)
