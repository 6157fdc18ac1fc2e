"""What an annotator can answer, and the judgments that an answer makes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import TextChoices

from annotations.models import Assignment, Judgment
from projects.models import Project
from projects.web.errors import Refusal

Kind = Judgment.Kind
Side = Assignment.Side


class Choice(TextChoices):
    LEFT = "left"
    LEFT_SLIGHTLY = "left_slightly"
    TIE = "tie"
    RIGHT_SLIGHTLY = "right_slightly"
    RIGHT = "right"
    NEITHER = "neither"
    CANT_JUDGE = "cant_judge"
    UNDO = "undo"


# The probability that left beats right.
VOTES: dict[str, float] = {
    Choice.LEFT: 1.0,
    Choice.LEFT_SLIGHTLY: 0.75,
    Choice.TIE: 0.5,
    Choice.RIGHT_SLIGHTLY: 0.25,
    Choice.RIGHT: 0.0,
}
NO_ANSWER: dict[str, Kind] = {Choice.CANT_JUDGE: Kind.CANNOT_JUDGE, Choice.UNDO: Kind.UNDO}
STEPS: dict[str, int] = {Project.Asking.BETTER: 3, Project.Asking.HOW_MUCH: 5, Project.Asking.GRADE: 0}


@dataclass(frozen=True)
class Submission:
    assignment: int
    key: UUID
    choice: str = ""
    grades: dict[str, int] = field(default_factory=dict)
    comment: str = ""
    active_ms: int | None = None
    given_at: datetime | None = None


class Shown(NamedTuple):
    """The columns of an `Assignment` that recording an answer needs."""

    id: int
    lead_id: int | None
    question_id: int
    state: int
    side: int
    asking: str
    top_grade: int
    reason: int
    instructions_version: int | None
    query_id: int
    left_id: int
    right_id: int | None
    left_document_id: int | None
    right_document_id: int | None


def choice_of(kind: int, value: float | None, neither: bool) -> str | None:
    """The choice that made a judgment; None for a grade."""
    if neither:
        return Choice.NEITHER
    if kind == Kind.PREFERENCE:
        return next((choice for choice, vote in VOTES.items() if vote == value), None)
    return next((choice for choice, made in NO_ANSWER.items() if made == kind), None)


def judgment_columns(submission: Submission, shown: Shown) -> dict[str, Any]:
    """What the submission says about one question of its screen."""
    kind, value = _meaning(submission, shown)
    candidates = [(shown.left_id, shown.left_document_id), (shown.right_id, shown.right_document_id)]
    if shown.side != Side.BOTH:
        candidates = [candidates[shown.side == Side.RIGHT], (None, None)]
    return {
        "query_id": shown.query_id,
        "left_id": candidates[0][0],
        "right_id": candidates[1][0],
        "left_document_id": candidates[0][1],
        "right_document_id": candidates[1][1],
        "kind": kind.value,
        "value": value,
        "neither": submission.choice == Choice.NEITHER,
        "steps": STEPS[shown.asking],
        "reason": shown.reason,
        "instructions_version": shown.instructions_version,
        "comment": submission.comment,
    }


def _meaning(submission: Submission, shown: Shown) -> tuple[Kind, float | None]:
    choice, name = submission.choice, f"Assignment {submission.assignment}"
    if choice in NO_ANSWER:
        return NO_ANSWER[choice], None
    if shown.side == Side.BOTH:
        if not choice:
            raise Refusal(f"{name} asks for a choice, not for grades.", code="invalid")
        if STEPS[shown.asking] == 3 and choice in (Choice.LEFT_SLIGHTLY, Choice.RIGHT_SLIGHTLY):
            raise Refusal(f"{name} asks which is better, not by how much.", code="invalid")
        return Kind.PREFERENCE, VOTES.get(choice, 0.5)
    side = Side(shown.side).name.lower()
    grade = 0 if choice == Choice.NEITHER else submission.grades.get(side)
    if grade is None or grade > shown.top_grade:
        raise Refusal(f"{name} asks for a {side} grade from 0 to {shown.top_grade}.", code="invalid")
    return Kind.GRADE, float(grade)
