"""Storing annotators' answers: all of a batch or none, once each, and committed before it is acknowledged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotations.choices import NO_ANSWER
from annotations.desk.answers import AssignmentRow, Submission, judgment_columns
from annotations.models import Assignment, Judgment, Queue
from annotations.queue.locks import lock_seat, locked_queue, writers_turn
from annotations.queue.overlap import ask_again_where_disputed, recount
from annotations.queue.sql import insert, marks, stored_time
from annotations.queue.syncing import release
from formats.choices import CANT_JUDGE, UNDO
from projects.db.prepared import run
from projects.models import Project
from projects.web.errors import Refusal

State = Assignment.State
STATE_AFTER: dict[str, State] = {CANT_JUDGE: State.DECLINED, UNDO: State.HELD}
_SAME_ANSWER = ("left_id", "right_id", "kind", "value", "neither")


@dataclass(frozen=True)
class NewAnswer:
    submission: Submission
    screen: list[AssignmentRow]
    judgments: list[dict[str, Any]]
    given_at: datetime

    @property
    def is_routine(self) -> bool:
        """Whether it leaves the number of people who have each question as it was."""
        return self.submission.choice not in NO_ANSWER and all(row.state == State.HELD for row in self.screen)


def record(project: Project, user: User, submissions: Sequence[Submission]) -> list[bool]:
    """Gives, for each submission, whether it was new."""
    with writers_turn():
        # Nearly all answers need only the annotator's own seat, so annotators don't wait for one another.
        if project.overlap_rule != Project.OverlapRule.DISPUTED:
            with transaction.atomic():
                annotator, answers = _new_answers(project, user, submissions)
                new = [answer for answer in answers if answer]
                distinct = len({answer.submission.assignment for answer in new}) == len(new)
                if distinct and all(answer.is_routine for answer in new):
                    _append(project, annotator, new)
                    for answer in new:
                        _mark(answer)
                    return [answer is not None for answer in answers]
        with locked_queue(project) as queue:
            annotator, answers = _new_answers(project, user, submissions)
            new = [answer for answer in answers if answer]
            _append(project, annotator, new)
            _settle(project, queue, annotator, new)
            return [answer is not None for answer in answers]


def _new_answers(
    project: Project, user: User, submissions: Sequence[Submission]
) -> tuple[int, list[NewAnswer | None]]:
    """Locks the seat and checks every submission. One that is stored already gives None."""
    seat = lock_seat(project, user)
    annotator = seat.pk if seat else 0
    screens = _screens(annotator, [submission.assignment for submission in submissions])
    stored = _stored_answers(annotator, [submission.key for submission in submissions])
    now = timezone.now()
    answers: list[NewAnswer | None] = []
    for submission in submissions:
        if not (screen := screens.get(submission.assignment)):
            message = f"You have no assignment {submission.assignment} in this project."
            raise Refusal(message, code="unknown_assignment", status=404)
        judgments = [judgment_columns(submission, row) for row in screen]
        said = {tuple(judgment[name] for name in _SAME_ANSWER) for judgment in judgments}
        if submission.key not in stored:
            stored[submission.key] = said
            answers.append(NewAnswer(submission, screen, judgments, min(submission.given_at or now, now)))
        elif stored[submission.key] == said:
            answers.append(None)
        else:
            message = f"The key {submission.key} was used for another answer. Give each answer a new key."
            raise Refusal(message, code="key_reused", status=409)
    return annotator, answers


def _screens(annotator: int, pks: Sequence[int]) -> dict[int, list[AssignmentRow]]:
    select = f"SELECT annotator_id, {', '.join(AssignmentRow._fields)} FROM annotations_assignment WHERE"
    sql = f"{select} id IN {marks(pks)} AND lead_id IS NULL UNION ALL {select} lead_id IN {marks(pks)}"
    screens = defaultdict(list)
    for owner, *columns in run(sql, *pks, *pks):
        row = AssignmentRow(*columns)
        if owner == annotator and row.instructions_version is not None:
            screens[row.lead_id or row.id].append(row)
    return screens


def _stored_answers(annotator: int, keys: Sequence[UUID]) -> dict[UUID, set[tuple[Any, ...]]]:
    sql = f"""SELECT key, {", ".join(_SAME_ANSWER)} FROM annotations_judgment
        WHERE annotator_id = %s AND key IN {marks(keys)} AND key IS NOT NULL"""
    stored = defaultdict(set)
    for key, *answer in run(sql, annotator, *(key.hex for key in keys)):
        stored[UUID(str(key))].add(tuple(answer))
    return stored


def _append(project: Project, annotator: int, answers: Sequence[NewAnswer]) -> None:
    created_at = stored_time(timezone.now())
    rows = []
    for answer in answers:
        active_ms = answer.submission.active_ms
        same = {
            "project_id": project.pk,
            "annotator_id": annotator,
            "key": answer.submission.key.hex,
            # Two grades given on one screen share its time.
            "active_ms": active_ms and active_ms // len(answer.judgments),
            "given_at": stored_time(answer.given_at),
            "created_at": created_at,
        }
        rows += [judgment | same for judgment in answer.judgments]
    insert(Judgment, rows)


def _mark(answer: NewAnswer) -> None:
    """Notes the answer on its assignment, unless a later one got there first."""
    pks, given_at = [row.id for row in answer.screen], stored_time(answer.given_at)
    run(
        f"""UPDATE annotations_assignment
        SET state = CASE state WHEN {State.OUTDATED} THEN state ELSE %s END, key = %s, answered_at = %s
        WHERE id IN {marks(pks)} AND (answered_at IS NULL OR answered_at <= %s)""",
        STATE_AFTER.get(answer.submission.choice, State.ANSWERED).value,
        answer.submission.key.hex,
        given_at,
        *pks,
        given_at,
    )


def _settle(project: Project, queue: Queue, annotator: int, answers: Sequence[NewAnswer]) -> None:
    """Marks answers that may change what their questions need: late ones, corrections, and "can't judge"."""
    for answer in answers:
        expired = [row.id for row in answer.screen if row.state == State.EXPIRED]
        if not expired or _make_way(project, queue, annotator, answer):
            _mark(answer)
    questions = {row.question_id for answer in answers for row in answer.screen}
    if project.overlap_rule == Project.OverlapRule.DISPUTED:
        ask_again_where_disputed(project, questions)
    recount(project, queue, questions)


def _make_way(project: Project, queue: Queue, annotator: int, late: NewAnswer) -> bool:
    """A late answer's questions may have been handed to its author again. Says whether it is their latest."""
    again = Assignment.objects.filter(
        question__in=[row.question_id for row in late.screen],
        annotator=annotator,
        state__lt=State.EXPIRED,
    ).exclude(pk__in=[row.id for row in late.screen])
    if again.exclude(state=State.HELD).exists():
        return False
    screens = [lead or pk for pk, lead in again.values_list("pk", "lead")]
    release(project, queue, Assignment.objects.filter(Q(pk__in=screens) | Q(lead__in=screens)), State.EXPIRED)
    return True
