"""Storing annotators' answers: all of a batch or none, once each, and committed before it is acknowledged."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotations.desk.answers import AssignmentRow, NewAnswer, Submission, judgment_columns
from annotations.desk.settling import marking, settle
from annotations.models import Judgment
from annotations.queue.locks import lock_seat, locked_queue, writers_turn
from annotations.queue.overlap import ask_again_where_disputed, recount
from annotations.queue.sql import insert, marks, stored_time
from annotations.queue.syncing import follow_project
from projects.db.prepared import Statement, run
from projects.errors import Refusal
from projects.models import Project

_COLUMNS = ", ".join(AssignmentRow._fields[:-1])
_SAME_ANSWER = ("left_id", "right_id", "kind", "value", "neither")


def record(project: Project, user: User, submissions: Sequence[Submission]) -> list[NewAnswer | None]:
    """Gives each submission as it was stored, or None if it had been stored before."""
    with writers_turn():
        # Nearly all answers need only the annotator's own seat, so annotators don't wait for one another.
        if project.overlap_rule != Project.OverlapRule.DISPUTED:
            with transaction.atomic():
                annotator, answers = _new_answers(project, user, submissions)
                new = [answer for answer in answers if answer]
                distinct = len({answer.submission.assignment for answer in new}) == len(new)
                if distinct and all(answer.is_routine(project) for answer in new):
                    _append(project, annotator, new, along_with=[marking(answer) for answer in new])
                    return answers
        with locked_queue(project) as queue:
            follow_project(project, queue)
            annotator, answers = _new_answers(project, user, submissions)
            new = [answer for answer in answers if answer]
            for answer in new:
                settle(project, queue, answer)
            _append(project, annotator, new)
            questions = {question for answer in new for question in answer.questions}
            if project.overlap_rule == Project.OverlapRule.DISPUTED:
                ask_again_where_disputed(project, questions)
            recount(project, queue, questions)
            return answers


def _new_answers(
    project: Project, user: User, submissions: Sequence[Submission]
) -> tuple[int, list[NewAnswer | None]]:
    """Locks the seat and checks every submission. One that is stored already gives None."""
    if not (seat := lock_seat(project, user, "annotator_id")):
        raise _unknown(submissions[0])
    (annotator,) = seat
    screens, has_old_keys = _screens(project, annotator, submissions)
    stored = (
        _stored_answers(annotator, [submission.key for submission in submissions]) if has_old_keys else {}
    )
    now = timezone.now()
    answers: list[NewAnswer | None] = []
    for submission in submissions:
        if not (screen := screens.get(submission.assignment)):
            raise _unknown(submission)
        judgments = [judgment_columns(submission, row) for row in screen]
        said = {tuple(judgment[name] for name in _SAME_ANSWER) for judgment in judgments}
        if submission.key not in stored:
            stored[submission.key] = said
            answers.append(
                NewAnswer(submission, screen, judgments, now, min(submission.given_at or now, now))
            )
        elif stored[submission.key] == said:
            answers.append(None)
        else:
            message = f"The key {submission.key} was used for another answer. Give each answer a new key."
            raise Refusal(message, code="key_reused", status=409)
    return annotator, answers


def _unknown(submission: Submission) -> Refusal:
    message = f"You have no assignment {submission.assignment} in this project."
    return Refusal(message, code="unknown_assignment", status=404)


def _screens(
    project: Project, annotator: int, submissions: Sequence[Submission]
) -> tuple[dict[int, list[AssignmentRow]], bool]:
    """Their assignments, and in the same round trip whether any of their keys has been used."""
    pks, keys = [one.assignment for one in submissions], [one.key.hex for one in submissions]
    revision = f"(SELECT revision FROM annotations_queue WHERE project_id = {project.pk:d})"
    select = f"SELECT annotator_id, {_COLUMNS}, {revision} FROM annotations_assignment WHERE"
    found = f"{select} id IN {marks(pks)} AND lead_id IS NULL UNION ALL {select} lead_id IN {marks(pks)}"
    # Not EXISTS, for which PostgreSQL may scan the table in the hope of an early match.
    sql = f"SELECT (SELECT count(*) {_with_keys(keys)}), found.* FROM ({found}) found"
    rows = run(sql, annotator, *keys, *pks, *pks)
    screens = defaultdict(list)
    for _, owner, *columns in rows:
        row = AssignmentRow(*columns)
        if owner == annotator and row.instructions_version is not None:
            screens[row.lead_id or row.id].append(row)
    return screens, any(old_keys for old_keys, *_ in rows)


def _with_keys(keys: Sequence[object]) -> str:
    return f"FROM annotations_judgment WHERE annotator_id = %s AND key IN {marks(keys)} AND key IS NOT NULL"


def _stored_answers(annotator: int, keys: Sequence[UUID]) -> dict[UUID, set[tuple[Any, ...]]]:
    sql = f"SELECT key, {', '.join(_SAME_ANSWER)} {_with_keys(keys)}"
    stored = defaultdict(set)
    for key, *answer in run(sql, annotator, *(key.hex for key in keys)):
        stored[UUID(str(key))].add(tuple(answer))
    return stored


def _append(
    project: Project, annotator: int, answers: Sequence[NewAnswer], along_with: Sequence[Statement] = ()
) -> None:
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
        if answer.outdated:
            same["reason"] = Judgment.Reason.OUTDATED.value
        rows += [judgment | same for judgment in answer.judgments]
    insert(Judgment, rows, along_with)
