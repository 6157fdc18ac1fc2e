"""What an annotator can answer, and the judgments that an answer makes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from annotations.choices import NO_ANSWER
from annotations.models import Assignment, Judgment
from formats.choices import NEITHER, VOTES
from projects.errors import Refusal
from projects.models import Project

Kind = Judgment.Kind
Side = Assignment.Side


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


class AssignmentRow(NamedTuple):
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
    answered_at: Any
    # The revision of the project that the queue last checked its assignments against.
    checked_revision: int


@dataclass
class NewAnswer:
    submission: Submission
    screen: list[AssignmentRow]
    judgments: list[dict[str, Any]]
    received_at: datetime
    given_at: datetime
    # What it is about has changed since it was handed out, so it is kept only as history.
    outdated: bool = False

    @property
    def questions(self) -> list[int]:
        return [row.question_id for row in self.screen]

    def is_routine(self, project: Project) -> bool:
        """Whether it is a first answer that leaves the number of people who have each question as it was."""
        is_first = all(row.state == Assignment.State.HELD and not row.answered_at for row in self.screen)
        is_checked = self.screen[0].checked_revision >= project.revision
        return is_first and is_checked and self.submission.choice not in NO_ANSWER


def judgment_columns(submission: Submission, row: AssignmentRow) -> dict[str, Any]:
    """What the submission says about one question of its screen."""
    kind, value = _meaning(submission, row)
    candidates = [(row.left_id, row.left_document_id), (row.right_id, row.right_document_id)]
    if row.side != Side.BOTH:
        candidates = [candidates[row.side == Side.RIGHT], (None, None)]
    return {
        "query_id": row.query_id,
        "left_id": candidates[0][0],
        "right_id": candidates[1][0],
        "left_document_id": candidates[0][1],
        "right_document_id": candidates[1][1],
        "kind": int(kind),
        "value": value,
        "neither": submission.choice == NEITHER,
        "steps": STEPS[row.asking],
        "reason": row.reason,
        "instructions_version": row.instructions_version,
        "comment": submission.comment,
    }


def _meaning(submission: Submission, row: AssignmentRow) -> tuple[int, float | None]:
    choice, name = submission.choice, f"Assignment {submission.assignment}"
    if choice in NO_ANSWER:
        return NO_ANSWER[choice], None
    if row.side == Side.BOTH:
        if not choice:
            raise Refusal(f"{name} asks for a choice, not for grades.", code="invalid")
        vote = VOTES["tie" if choice == NEITHER else choice]
        if STEPS[row.asking] == 3 and vote not in (0, 0.5, 1):
            raise Refusal(f"{name} asks which is better, not by how much.", code="invalid")
        return Kind.PREFERENCE, vote
    side = Side(row.side).name.lower()
    grade = 0 if choice == NEITHER else submission.grades.get(side)
    if grade is None or grade > row.top_grade:
        raise Refusal(f"{name} asks for a {side} grade from 0 to {row.top_grade}.", code="invalid")
    return Kind.GRADE, float(grade)
