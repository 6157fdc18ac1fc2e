"""An annotator's own latest answers, for them to correct."""

from collections import defaultdict
from typing import Any

from django.contrib.auth.models import User

from annotations.choices import choice_of
from annotations.desk.screens import read_screens
from annotations.models import Annotator, Assignment, Judgment
from annotations.queue.syncing import showing_old_content
from formats.choices import NEITHER, UNDO
from projects.models import Project

RECENT = 20


def recent_answers(project: Project, user: User, *, html: bool) -> list[dict[str, Any]]:
    annotator = Annotator.objects.filter(project=project, user=user).first()
    if annotator is None:
        return []
    screens = annotator.assignments.filter(lead=None).order_by("-answered_at", "-pk")
    # A state at a time, since the index is in the order of time only within one.
    states = (Assignment.State.ANSWERED, Assignment.State.DECLINED)
    latest = [screen for state in states for screen in screens.filter(state=state)[:RECENT]]
    latest = sorted(latest, key=lambda screen: (screen.answered_at, screen.pk), reverse=True)[:RECENT]
    changed = showing_old_content(project, screens.filter(pk__in=[screen.pk for screen in latest]))
    latest = [screen for screen in latest if screen.pk not in changed]
    queries = {screen.query_id for screen in latest}
    judgments = list(
        annotator.judgments.filter(query__in=queries).exclude(key=None).order_by("given_at", "pk")
    )

    answers = []
    as_shown = read_screens(project, [screen.pk for screen in latest], html=html)
    for screen, shown in zip(latest, as_shown, strict=True):
        *corrected, answer = _answers_to(screen, shown["to_grade"], judgments)
        answers.append(
            {"assignment": shown, **answer, "given_at": screen.answered_at, "corrected": corrected}
        )
    return answers


def _answers_to(screen: Assignment, to_grade: list[str], judgments: list[Judgment]) -> list[dict[str, Any]]:
    """The standing answer last, after those that undoing would go back through."""
    graded = [(getattr(screen, f"{side}_id"), None) for side in to_grade]
    asked = graded if to_grade else [(screen.left_id, screen.right_id)]
    by_key = defaultdict(list)
    for judgment in judgments:
        is_since = judgment.created_at >= screen.created_at
        if judgment.key == screen.key or (is_since and (judgment.left_id, judgment.right_id) in asked):
            by_key[judgment.key].append(judgment)
    standing = by_key.pop(screen.key)

    answers: list[dict[str, Any]] = []
    for made in [*by_key.values(), standing]:
        answer = _as_answer(screen, made)
        if answer["choice"] == UNDO:
            answers.clear()
        elif answer in answers:
            # Giving an earlier answer again is how a correction is undone.
            del answers[answers.index(answer) + 1 :]
        else:
            answers.append(answer)
    return answers


def _as_answer(screen: Assignment, made: list[Judgment]) -> dict[str, Any]:
    first = made[0]
    return {
        "choice": NEITHER if first.neither else choice_of(first.kind, first.value, first.neither),
        "grades": {
            "left" if judgment.left_id == screen.left_id else "right": int(judgment.value or 0)
            for judgment in made
            if judgment.kind == Judgment.Kind.GRADE
        },
        "comment": first.comment,
    }
