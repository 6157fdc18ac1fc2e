from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotations.data.browsing import count_contents, find_candidates, find_queries, set_retired, with_sizes
from annotations.data.candidates import Described, describe
from annotations.data.rankings import visible_rankings
from annotations.models import Candidate, Field, Query
from projects.access import MemberRequest, project_page
from projects.errors import Refusal
from projects.models import Project, Role

ROWS_A_PAGE = 50
FILTERS: dict[str, dict[str, Any]] = {
    "": {},
    "train": {"split": Query.Split.TRAIN},
    "test": {"split": Query.Split.TEST},
    "retired": {"retired": True},
}


class SearchForm(forms.Form):
    search = forms.CharField(
        required=False,
        max_length=500,
        widget=forms.SearchInput(
            {"placeholder": "Text or id", "aria-label": "Search queries", "dir": "auto"}
        ),
    )
    show = forms.ChoiceField(
        required=False,
        choices=[("", "All"), ("train", "Training"), ("test", "Held out"), ("retired", "Retired")],
        widget=forms.Select({"aria-label": "Which queries", "data-submit-on-change": ""}),
    )


class RetireForm(forms.Form):
    candidate = forms.IntegerField(required=False)
    retired = forms.BooleanField(required=False)


@project_page(Role.ENGINEER)
def data(request: MemberRequest, project: Project) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        raise Refusal("That search is not valid.")
    queries = find_queries(project, form.cleaned_data["search"], **FILTERS[form.cleaned_data["show"]])
    page = Paginator(queries, ROWS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "page": page,
        "queries": with_sizes(project, list(page)),
        "counts": count_contents(project),
        "rankings": visible_rankings(project).count(),
    }
    return render(request, "annotations/data.html", context)


@project_page(Role.ENGINEER)
def query(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    found = get_object_or_404(find_queries(project), pk=pk)
    candidates = find_candidates(project).filter(query=found)
    if request.method == "POST":
        form = RetireForm(request.POST)
        if not form.is_valid():
            raise Refusal("There is no such candidate.")
        chosen, retired = form.cleaned_data["candidate"], form.cleaned_data["retired"]
        row: Query | Candidate = found if chosen is None else get_object_or_404(candidates, pk=chosen)
        set_retired(project, row, retired)
        outcome = "retired. Its judgments are kept" if retired else "restored"
        messages.success(request, f"The {row._meta.model_name} is {outcome}.")
        return redirect(request.get_full_path())

    page = Paginator(candidates, ROWS_A_PAGE).get_page(request.GET.get("page"))
    fields = list(Field.objects.visible(project).filter(packed=False))
    context = {
        "query": with_sizes(project, [found])[0],
        "page": page,
        "candidates": [_for_page(one, fields) for one in describe(project, found, list(page))],
    }
    return render(request, "annotations/query.html", context)


def _for_page(candidate: Described, fields: list[Field]) -> dict[str, Any]:
    """Features are one string: a template would take a second over fifty lists of hundreds."""
    values = [
        (field.name, candidate.fields[field.name]) for field in fields if field.name in candidate.fields
    ]
    return {
        "stored": candidate,
        "fields": [
            (name, ", ".join(value) if isinstance(value, list) else str(value)) for name, value in values
        ],
        "features": "  ·  ".join(f"{name} = {value}" for name, value in candidate.features.items()),
    }
