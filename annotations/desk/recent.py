"""An annotator's own latest answers, for them to correct."""

from typing import Any

from django.contrib.auth.models import User

from annotations.choices import choice_of
from annotations.desk.screens import read_screens
from annotations.models import Annotator, Assignment, Judgment
from annotations.queue.syncing import showing_old_content
from formats.choices import NEITHER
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
    judgments = list(annotator.judgments.filter(key__in=[screen.key for screen in latest]))

    answers = []
    as_shown = read_screens(project, [screen.pk for screen in latest], html=html)
    for screen, shown in zip(latest, as_shown, strict=True):
        made = [judgment for judgment in judgments if judgment.key == screen.key]
        first = made[0]
        grades = {
            "left" if judgment.left_id == screen.left_id else "right": int(judgment.value or 0)
            for judgment in made
            if judgment.kind == Judgment.Kind.GRADE
        }
        answers.append(
            {
                "assignment": shown,
                "choice": NEITHER if first.neither else choice_of(first.kind, first.value, first.neither),
                "grades": grades,
                "comment": first.comment,
                "given_at": screen.answered_at,
            }
        )
    return answers
