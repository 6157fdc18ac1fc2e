"""Writing down what an annotator is handed, and reading it back as they are to see it."""

import random
from collections.abc import Collection, Sequence
from typing import Any

import orjson
from django.utils import timezone

from annotations.data.documents import current_document_sql
from annotations.data.shown_content import Content, show
from annotations.models import Assignment
from annotations.queue.dealing import Dealt
from annotations.queue.locks import Sitter
from annotations.queue.sql import askable, insert, marks, stored_time
from projects.db.prepared import run
from projects.models import Project

Side = Assignment.Side

_SCREENS = """
    SELECT a.id, a.asking, a.top_grade, a.side,
        (SELECT side FROM annotations_assignment WHERE lead_id = a.id), y.id, y.query_id, y.text, y.context,
        a.left_id, (SELECT doc_id FROM annotations_candidate WHERE id = a.left_id),
        (SELECT content FROM annotations_document WHERE id = a.left_document_id),
        a.right_id, (SELECT doc_id FROM annotations_candidate WHERE id = a.right_id),
        (SELECT content FROM annotations_document WHERE id = a.right_document_id)
    FROM annotations_assignment a JOIN annotations_query y ON y.id = a.query_id WHERE a.id IN """


def hand_out(project: Project, sitter: Sitter, screens: Sequence[Sequence[Dealt]]) -> list[int]:
    """Stores an assignment for each screen, with its sides shuffled, and gives their ids."""
    if not screens:
        return []
    sides = [_shuffled_sides(screen) for screen in screens]
    documents = _current_documents(project, {pk for pair in sides for pk in pair if pk})
    created_at = stored_time(timezone.now())

    def row(question: Dealt, left: int, right: int | None, lead: int | None) -> dict[str, Any]:
        side = Side.BOTH if question.right else Side.LEFT if question.left == left else Side.RIGHT
        return {
            "question_id": question.pk,
            "annotator_id": sitter.pk,
            "state": Assignment.State.HELD.value,
            "lead_id": lead,
            "side": side.value,
            "query_id": question.query,
            "left_id": left,
            "right_id": right,
            "left_document_id": documents[left],
            "right_document_id": documents[right] if right else None,
            "asking": project.asking,
            "top_grade": project.top_grade,
            "reason": question.reason,
            "instructions_version": project.instructions_version,
            "created_at": created_at,
        }

    table = Assignment._meta.db_table
    laid_out = list(zip(screens, sides, strict=True))
    leads = insert(table, [row(screen[0], *pair, None) for screen, pair in laid_out])
    seconds = zip(laid_out, leads, strict=True)
    insert(table, [row(screen[1], *pair, lead) for (screen, pair), lead in seconds if screen[1:]])
    if sitter.counts:
        questions = [question.pk for screen in screens for question in screen]
        run(f"UPDATE annotations_question SET taken = taken + 1 WHERE id IN {marks(questions)}", *questions)
    return leads


def _shuffled_sides(screen: Sequence[Dealt]) -> tuple[int, int | None]:
    first = screen[0]
    other = first.right or (screen[1].left if screen[1:] else _companion(first))
    return (other, first.left) if other and random.random() < 0.5 else (first.left, other)


def _companion(question: Dealt) -> int | None:
    """Something to show beside a candidate that is the only one left to grade."""
    sql = (
        f"SELECT id FROM annotations_candidate c WHERE query_id = %s AND id <> %s AND {askable('c')} LIMIT 20"
    )
    others = run(sql, question.query, question.left)
    return random.choice(others)[0] if others else None


def _current_documents(project: Project, candidates: Collection[int]) -> dict[int, int | None]:
    current = current_document_sql(project, "c.query_id", "c.doc_id")
    sql = f"SELECT c.id, {current} FROM annotations_candidate c WHERE c.id IN {marks(candidates)}"
    return dict(run(sql, *candidates))


def read_screens(project: Project, pks: Sequence[int], *, html: bool) -> list[dict[str, Any]]:
    if not pks:
        return []
    screens, contents = {}, {}
    for pk, asking, top_grade, side, second_side, query, query_id, text, context, *both in run(
        _SCREENS + marks(pks), *pks
    ):
        screens[pk] = {
            "id": pk,
            "asking": asking,
            "top_grade": top_grade,
            "to_grade": [one.name.lower() for one in (Side.LEFT, Side.RIGHT) if one in (side, second_side)],
            "query": {"id": query_id, "text": text, "context": context},
            "left": None,
            "right": None,
        }
        for name, (candidate, doc_id, document) in (("left", both[:3]), ("right", both[3:])):
            if candidate:
                contents[pk, name] = Content(candidate, query, doc_id, orjson.loads(document or "{}"))
    for (pk, name), shown in zip(contents, show(project, list(contents.values()), html=html), strict=True):
        screens[pk][name] = shown
    return [screens[pk] for pk in pks]
