"""What a next step holds."""

from typing import Any, Literal, TypedDict

from django.urls import reverse

from projects.models import Project

Kind = Literal["wait", "import", "invite", "judge", "train", "duel", "promote", "read", "done"]


class Contestants(TypedDict):
    ranking: str
    against: str


class Step(TypedDict):
    """`action` names the `page` where it is done.

    Post `duel` to `duels/` to start it, and `options` to `runs/` to train. `decline` is the number of a model
    that the step proposes, and `models/{number}/decline/` says no to it.
    """

    kind: Kind
    title: str
    why: str
    action: str
    page: str
    duel: Contestants | None
    options: dict[str, Any] | None
    decline: int | None


def make_step(project: Project, kind: Kind, title: str, why: str, action: str, page: str, *args: int) -> Step:
    address = reverse(page, args=[project.slug, *args])
    return Step(
        kind=kind, title=title, why=why, action=action, page=address, duel=None, options=None, decline=None
    )
