"""How a page's address names a ranking.

A retrain replaces the baselines, and an import replaces the run of its name, each with a new id. So links
carry names, which last.
"""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from annotations.data.rankings import visible_rankings
from annotations.models import Ranking
from projects.access import MemberRequest
from projects.errors import Refusal


class UnknownRanking(Refusal):
    def __init__(self, named: str, known: list[Ranking]) -> None:
        names = ", ".join(ranking.name for ranking in known[-20:])
        super().__init__(f"There is no ranking “{named}”. There are: {names}.", code="not_found", status=404)
        self.named = named


def link_name(ranking: Ranking | Mapping[str, Any]) -> str:
    """Of a ranking, or of its row in a report. It is the id only where the name could mean another."""
    pk, name = (
        (ranking.pk, ranking.name) if isinstance(ranking, Ranking) else (ranking["id"], ranking["name"])
    )
    return name if pk and not name.isdecimal() and name == name.strip() else str(pk)


def redirect_old_link(request: MemberRequest, unknown: UnknownRanking) -> HttpResponse:
    """To the same page, with the ranking that took the place of the unknown one, or else with the default."""
    asked = request.GET.copy()
    sides = [side for side in ("ranking", "against") if asked.get(side, "").strip() == unknown.named]
    if not sides:
        raise unknown
    if successor := _successor(request, unknown.named):
        for side in sides:
            asked[side] = link_name(successor)
        messages.warning(
            request, f"“{successor.name}” was replaced after this link was made. This is the new one."
        )
    else:
        for side in sides:
            del asked[side]
        messages.warning(
            request,
            f"This link names a ranking, “{unknown.named}”, that is not here. It may have been replaced or "
            "withdrawn. The page shows another, and you can choose below.",
        )
    return redirect(f"{request.path}?{asked.urlencode()}")


def _successor(request: MemberRequest, named: str) -> Ranking | None:
    if not named.isdecimal():
        return None
    replaced = request.project.rankings.filter(pk=named)
    return (
        visible_rankings(request.project).filter(name__in=replaced.values("name")).exclude(pk=named).first()
    )
