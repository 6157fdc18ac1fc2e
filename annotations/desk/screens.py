"""Assignments as their annotator is to see them."""

from collections.abc import Sequence
from typing import Any

import orjson

from annotations.data.shown_content import Content, show
from annotations.models import Assignment
from annotations.queue.sql import marks
from projects.db.prepared import run
from projects.models import Project

SIDES = {"left": Assignment.Side.LEFT, "right": Assignment.Side.RIGHT}
_SCREENS = """
    SELECT a.id, a.asking, a.top_grade, a.side,
        (SELECT side FROM annotations_assignment WHERE lead_id = a.id), y.id, y.query_id, y.text, y.context,
        a.left_id, (SELECT doc_id FROM annotations_candidate WHERE id = a.left_id),
        (SELECT content FROM annotations_document WHERE id = a.left_document_id),
        a.right_id, (SELECT doc_id FROM annotations_candidate WHERE id = a.right_id),
        (SELECT content FROM annotations_document WHERE id = a.right_document_id)
    FROM annotations_assignment a JOIN annotations_query y ON y.id = a.query_id WHERE a.id IN """


def read_screens(project: Project, pks: Sequence[int], *, html: bool) -> list[dict[str, Any]]:
    if not pks:
        return []
    screens, contents = {}, {}
    for row in run(_SCREENS + marks(pks), *pks):
        pk, asking, top_grade, side, second_side, query, query_id, text, context, *candidates = row
        screens[pk] = {
            "id": pk,
            "asking": asking,
            "top_grade": top_grade,
            "to_grade": [name for name, graded in SIDES.items() if graded in (side, second_side)],
            "query": {"id": query_id, "text": text, "context": context},
            **dict.fromkeys(SIDES),
        }
        for name, (candidate, doc_id, document) in (("left", candidates[:3]), ("right", candidates[3:])):
            if candidate:
                contents[pk, name] = Content(candidate, query, doc_id, orjson.loads(document or "{}"))
    for (pk, name), shown in zip(contents, show(project, list(contents.values()), html=html), strict=True):
        screens[pk][name] = shown
    return [screens[pk] for pk in pks]
