"""Keeping the queue true as leases run out, settings change, and imports come and go."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations.models import Assignment, Candidate, Question, Queue
from annotations.queue.locks import lock_every_seat, locked_queue
from annotations.queue.overlap import note_imported_answers, recount, wanted
from annotations.queue.progress import held_assignments
from annotations.queue.sql import stored_time
from projects.db.bulk import chunks
from projects.db.prepared import run
from projects.models import Project

State = Assignment.State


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


def follow_project(project: Project, queue: Queue) -> None:
    """Applies what has changed in the project since the queue last looked. Mostly that is nothing."""
    overlap = f"{project.overlap_rule} {project.overlap} {project.overlap_share}"
    screen = f"{project.asking} {project.top_grade} {project.instructions_version}"
    same_settings = (overlap, screen) == (queue.overlap_settings, queue.screen_settings)
    if same_settings and project.revision <= queue.revision:
        return
    queue.epoch += 1
    queue.plan_afresh()

    if overlap != queue.overlap_settings:
        questions = Question.objects.filter(project=project)
        questions.exclude(wanted=wanted(project)).update(wanted=wanted(project))
    lock_every_seat(project)
    held = held_assignments(project)
    if screen != queue.screen_settings:
        asked_otherwise = held.exclude(asking=project.asking, top_grade=project.top_grade)
        release(project, queue, asked_otherwise, State.EXPIRED)
        held.update(instructions_version=project.instructions_version)
    shown = Candidate.objects.published(project).filter(
        query__in=held.values("query"), retired=False, query__retired=False
    )
    hidden = ~Q(left__in=shown) | (~Q(right__in=shown) & Q(right__isnull=False))
    release(project, queue, held.filter(hidden), State.OUTDATED)
    queue.overlap_settings, queue.screen_settings, queue.revision = overlap, screen, project.revision


def count_again(project: Project, questions: QuerySet[Question]) -> None:
    """For when answers have been imported or withdrawn, or someone's answers count differently."""
    for pks in chunks(list(questions.order_by("query").values_list("pk", flat=True)), 300):
        with locked_queue(project) as queue:
            note_imported_answers(project, Question.objects.filter(pk__in=pks))
            recount(project, queue, pks)
