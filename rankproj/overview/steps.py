"""What a next step holds, and what its choice often rests on."""

from datetime import datetime
from typing import Literal, TypedDict

from django.urls import reverse

from annotations.models import Judgment, Query
from projects.models import Project

Kind = Literal["wait", "import", "invite", "judge", "train", "duel", "promote", "read"]


class Contestants(TypedDict):
    ranking: str
    against: str


class Step(TypedDict):
    """`action` names the `page` where it is done. A `duel` is started by posting it to `duels/`."""

    kind: Kind
    title: str
    why: str
    action: str
    page: str
    duel: Contestants | None


def make_step(project: Project, kind: Kind, title: str, why: str, action: str, page: str, *args: int) -> Step:
    address = reverse(page, args=[project.slug, *args])
    return Step(kind=kind, title=title, why=why, action=action, page=address, duel=None)


def judged_since(
    project: Project, moment: datetime, count: int, *, at_desk: bool = False, training: bool = False
) -> bool:
    """Whether this many judgments have come in, duels aside. It reads only the newest."""
    newest = Judgment.objects.visible(project).exclude(reason=Judgment.Reason.DUEL).order_by("-pk")
    if training:
        newest = newest.filter(query__split=Query.Split.TRAIN)
    rows = newest.values_list("created_at", "source")[:count]
    return sum(stored > moment and not (at_desk and source) for stored, source in rows) == count
