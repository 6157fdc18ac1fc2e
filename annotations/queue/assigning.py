"""Writing down what an annotator is handed."""

import random
from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from annotations.data.documents import current_document_sql
from annotations.models import Assignment, Seat
from annotations.queue.dealing import OpenQuestion, Screen
from annotations.queue.sql import askable, insert, marks, stored_time
from projects.db.prepared import Statement, run
from projects.models import Project

Side = Assignment.Side


def assign(
    project: Project, seat: Seat, screens: Sequence[Screen], along_with: Sequence[Statement]
) -> list[int]:
    """Stores an assignment for each question, with sides shuffled. Gives the id of each screen's first."""
    sides = [_shuffled_sides(screen) for screen in screens]
    documents = _current_documents(project, {pk for pair in sides for pk in pair if pk})
    created_at = stored_time(timezone.now())

    def row(question: OpenQuestion, left: int, right: int | None, lead: int | None) -> dict[str, Any]:
        graded_side = Side.LEFT if question.left == left else Side.RIGHT
        return {
            "question_id": question.pk,
            "annotator_id": seat.pk,
            "state": Assignment.State.HELD.value,
            "lead_id": lead,
            "side": int(Side.BOTH if question.right else graded_side),
            "query_id": question.query,
            "left_id": left,
            "right_id": right,
            "left_document_id": documents[left],
            "right_document_id": documents.get(right),
            "asking": project.asking,
            "top_grade": project.top_grade,
            "reason": question.reason,
            "instructions_version": project.instructions_version,
            "created_at": created_at,
        }

    writes = list(along_with)
    if seat.uses_overlap and (pks := [question.pk for screen in screens for question in screen]):
        writes.append((f"UPDATE annotations_question SET taken = taken + 1 WHERE id IN {marks(pks)}", pks))
    firsts = [row(screen[0], *pair, None) for screen, pair in zip(screens, sides, strict=True)]
    leads = insert(Assignment, firsts, writes)
    laid_out = zip(screens, sides, leads, strict=True)
    insert(Assignment, [row(screen[1], *pair, lead) for screen, pair, lead in laid_out if len(screen) == 2])
    return leads


def _current_documents(project: Project, candidates: set[int]) -> dict[int | None, int | None]:
    current = current_document_sql(project, "c.query_id", "c.doc_id")
    sql = f"SELECT id, {current} FROM annotations_candidate c WHERE id IN {marks(candidates)}"
    return dict(run(sql, *candidates)) if candidates else {}


def _shuffled_sides(screen: Screen) -> tuple[int, int | None]:
    first = screen[0]
    other = screen[1].left if len(screen) == 2 else first.right or _companion(first)
    return (other, first.left) if other and random.random() < 0.5 else (first.left, other)


def _companion(question: OpenQuestion) -> int | None:
    """Something to show beside a candidate that is the only one left to grade."""
    sql = f"SELECT id FROM annotations_candidate c WHERE query_id = %s AND id <> %s AND {askable('c')}"
    others = run(f"{sql} LIMIT 20", question.query, question.left)
    return random.choice(others)[0] if others else None
