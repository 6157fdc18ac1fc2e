"""What an answer does to its assignment, above all a correction, an undo, or an answer that comes late."""

from datetime import timedelta

from django.db.models import F

from annotations.desk.answers import NewAnswer
from annotations.desk.clocks import time_of_answer
from annotations.models import Assignment, Queue
from annotations.queue.leasing import take_back
from annotations.queue.locks import lock_every_seat
from annotations.queue.overlap import counted_assignments, recount
from annotations.queue.sql import marks, stored_time
from annotations.queue.syncing import outdate_changed, release, whole_screens
from formats.choices import CANT_JUDGE, UNDO
from projects.db.prepared import Statement, run
from projects.models import Project

State = Assignment.State


def marking(answer: NewAnswer, state: State = State.ANSWERED) -> Statement:
    """What notes the answer on its assignment."""
    pks = [row.id for row in answer.screen]
    sql = f"""UPDATE annotations_assignment SET state = %s, key = %s, answered_at = %s, client_time = %s
        WHERE id IN {marks(pks)}"""
    times = stored_time(answer.given_at), stored_time(answer.submission.given_at)
    return sql, [state.value, answer.submission.key.hex, *times, *pks]


def settle(project: Project, queue: Queue, answer: NewAnswer) -> None:
    """Decides when the answer was given and whether it counts, and marks its assignment. Then `recount`."""
    all_held = all(row.state == State.HELD for row in answer.screen)
    if_first = f"AND state = {State.HELD} AND key IS NULL"
    if all_held and answer.submission.choice != UNDO and _mark(answer, _state_after(answer), if_first):
        return
    screen = whole_screens([answer.submission.assignment])
    outdate_changed(project, queue, screen.filter(state__in=[State.EXPIRED, State.DECLINED]))
    assignment = screen.get(lead=None)
    answer.given_at = time_of_answer(assignment, answer.submission.given_at, answer.received_at)
    # Of two grades on one screen, only one may have been asked again.
    if screen.filter(state=State.OUTDATED).exists():
        answer.outdated = answer.submission.choice != UNDO
        unanswered = screen.filter(state=State.HELD) if answer.outdated else screen
        release(project, queue, unanswered, State.OUTDATED)
        return
    if assignment.answered_at and answer.given_at < assignment.answered_at:
        return
    if assignment.state == State.EXPIRED and not _make_way(project, queue, assignment, answer):
        return
    if answer.submission.choice == UNDO:
        _undo(project, queue, assignment, answer)
    else:
        _mark(answer, _state_after(answer))
        if assignment.state not in (State.HELD, State.ANSWERED):
            _recall_surplus(project, queue, answer.questions)


def _state_after(answer: NewAnswer) -> State:
    return State.DECLINED if answer.submission.choice == CANT_JUDGE else State.ANSWERED


def _mark(answer: NewAnswer, state: State, condition: str = "") -> bool:
    sql, params = marking(answer, state)
    return bool(run(f"{sql} {condition} RETURNING id", *params))


def _undo(project: Project, queue: Queue, assignment: Assignment, answer: NewAnswer) -> None:
    """The annotator holds the assignment again, unless they had let it go and someone else has taken it."""
    if assignment.state in (State.HELD, State.ANSWERED):
        _mark(answer, State.HELD)
        outdate_changed(project, queue, whole_screens([assignment.pk]))
    else:
        _mark(answer, State.EXPIRED)
        recount(project, queue, answer.questions)
        take_back(project, queue, assignment.annotator_id, [assignment.pk])


def _make_way(project: Project, queue: Queue, expired: Assignment, late: NewAnswer) -> bool:
    """A late answer's questions may have been handed to its author again. An answer given there stands."""
    again = Assignment.objects.filter(
        question__in=late.questions, annotator=expired.annotator_id, state__lt=State.EXPIRED
    )
    if standing := list(again.exclude(state=State.HELD).values_list("answered_at", flat=True)):
        just_before = [time - timedelta(microseconds=1) for time in standing if time]
        late.given_at = min([late.given_at, *just_before])
        return False
    release(project, queue, whole_screens([one.lead_id or one.pk for one in again]), State.EXPIRED)
    return True


def _recall_surplus(project: Project, queue: Queue, questions: list[int]) -> None:
    """An answer is kept even if its question has gone to someone else since. They are spared it instead."""
    recount(project, queue, questions)
    lock_every_seat(project)
    for question in questions:
        held = counted_assignments(project).filter(question=question, state=State.HELD)
        if surplus := held.filter(question__taken__gt=F("question__wanted")).last():
            release(project, queue, whole_screens([surplus.lead_id or surplus.pk]), State.EXPIRED)
