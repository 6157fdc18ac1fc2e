"""What every report's page shares."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from rest_framework.serializers import Serializer

from annotations.report_cache import Pending
from evaluation.ranking_links import UnknownRanking, redirect_old_link
from projects.access import MemberRequest, View, project_page
from projects.errors import Refusal
from projects.models import Job, Project, Role

ROWS_A_PAGE = 50

Context = dict[str, Any]


def report_page(template: str) -> Callable[[Callable[..., Context]], View]:
    """For a view that returns its context, with a `freshness`. Without figures, the page shows progress."""

    def decorate(view: Callable[..., Context]) -> View:
        @wraps(view)
        def page(request: MemberRequest, project: Project, **kwargs: Any) -> HttpResponse:
            try:
                context = view(request, project, **kwargs)
            except Pending as pending:
                return render(request, template, {"pending": pending.job})
            except UnknownRanking as unknown:
                return redirect_old_link(request, unknown)
            if job := context.get("freshness", {}).get("job"):
                context["refreshing"] = Job(pk=job)
            return render(request, template, context)

        return project_page(Role.ENGINEER)(require_safe(page))

    return decorate


def chosen(choices: type[Serializer], data: Any) -> dict[str, Any]:
    serializer = choices(data=data)
    if not serializer.is_valid():
        name, problems = next(iter(serializer.errors.items()))
        raise Refusal(f"{name}: {problems[0]}")
    return dict(serializer.validated_data)
