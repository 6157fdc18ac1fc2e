"""The lists of the Review section."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotations.identity import linkable_annotators, linkable_members
from annotations.models import Annotator, Gold, Judgment, Question, Ruling
from annotations.queue.progress import unjudgeable_questions
from annotations.review.comments import sides_as_shown, standing_comments
from annotations.review.disputes import Tally, current_tallies, with_candidates
from annotations.review.exclusion import set_standing
from annotations.review.verdicts import Verdict, visible_verdicts
from annotations.review.wording import add_titles, answer_words, tally_words
from projects.access import MemberRequest, project_page
from projects.models import Project, Role
from projects.web.refused_forms import page_of_form

ROWS_A_PAGE = 25
Rows = list[dict[str, Any]]


def _list_page(
    request: MemberRequest, name: str, everything: Any, rows_of: Callable[[Any], Rows], **context: Any
) -> HttpResponse:
    page = Paginator(everything, ROWS_A_PAGE).get_page(request.GET.get("page"))
    context |= {"page": page, "rows": add_titles(request.project, rows_of(list(page))), "current": name}
    return render(request, f"annotations/review/{name}.html", context)


def _tally_page(request: MemberRequest, name: str) -> HttpResponse:
    def rows_of(listed: list[Tally]) -> Rows:
        rows = with_candidates(request.project, listed)
        return [
            row | {"query": row["left"].query, "tally": tally_words(row["answers"], grading=not row["right"])}
            for row in rows
        ]

    tallies = current_tallies(request.project)
    return _list_page(request, name, getattr(tallies, name), rows_of, tallies=tallies)


def _row(about: Any, **more: Any) -> dict[str, Any]:
    return {"query": about.query, "left": about.left, "right": about.right, **more}


def _verdict_rows(verdicts: list[Verdict]) -> Rows:
    return [
        _row(one, words=answer_words(one.value, grading=not one.right), by=one.created_by) for one in verdicts
    ]


@project_page(Role.ADMIN)
def disputed(request: MemberRequest, project: Project) -> HttpResponse:
    return _tally_page(request, "disputed")


@project_page(Role.ADMIN)
def unanimous(request: MemberRequest, project: Project) -> HttpResponse:
    return _tally_page(request, "unanimous")


@project_page(Role.ADMIN)
def rulings(request: MemberRequest, project: Project) -> HttpResponse:
    return _list_page(request, "rulings", visible_verdicts(project, Ruling), _verdict_rows)


@project_page(Role.ADMIN)
def gold(request: MemberRequest, project: Project) -> HttpResponse:
    return _list_page(request, "gold", visible_verdicts(project, Gold), _verdict_rows)


@project_page(Role.ADMIN)
def retired(request: MemberRequest, project: Project) -> HttpResponse:
    def rows_of(listed: list[Question]) -> Rows:
        return [
            _row(one, tally=[("Can’t judge", one.declined)], words="" if one.wanted else "No longer asked")
            for one in listed
        ]

    questions = unjudgeable_questions(project).select_related("query", "left", "right")
    return _list_page(request, "retired", questions.order_by("-declined", "-pk"), rows_of)


@project_page(Role.ADMIN)
def comments(request: MemberRequest, project: Project) -> HttpResponse:
    def rows_of(pks: list[int]) -> Rows:
        judgments = Judgment.objects.select_related("query", "left", "right", "annotator")
        listed = list(judgments.filter(pk__in=pks).order_by("-pk"))
        sides = sides_as_shown(project, listed)
        return [
            _row(one, comment=one.comment, by=one.annotator and one.annotator.name, sides=sides.get(one.pk))
            for one in listed
        ]

    return _list_page(request, "comments", standing_comments(project), rows_of)


@project_page(Role.ADMIN)
def exclusions(request: MemberRequest, project: Project) -> HttpResponse:
    annotators = Annotator.objects.visible(project).order_by("-excluded", "name")
    page = Paginator(annotators, 4 * ROWS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "current": "exclusions",
        "imported": linkable_annotators(project),
        "members": linkable_members(project),
    }
    return render(request, "annotations/review/exclusions.html", context)


@project_page(Role.ADMIN)
@require_POST
def exclude_annotator(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    annotator = get_object_or_404(Annotator.objects.visible(project), pk=pk)
    set_standing(annotator, excluded=request.POST.get("excluded") == "1")
    outcome = "are left out of later pair sets and reports" if annotator.excluded else "count again"
    messages.success(request, f"The answers of {annotator.name} {outcome}.")
    return redirect(page_of_form(request) or reverse("exclusions", args=[project.slug]))
