from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe
from rest_framework.request import Request

from annotations.report_cache import Pending
from evaluation.choices import PageChoices
from evaluation.endpoints import ReportView, documented
from evaluation.report_page import chosen
from projects.access import MemberRequest, project_page
from projects.errors import Refusal
from projects.models import Project, Role
from rankproj.trying.trial import Trial, TrialChoices, model_to_try, stored_query, try_query
from training.reports.api import ResultsWanted, rows_of_both
from training.reports.pages import RESULTS_A_PAGE, with_documents
from training.runs.versions import versions_of

_MODELS_OFFERED = 30


@project_page(Role.ENGINEER)
@require_safe
def try_page(request: MemberRequest, project: Project) -> HttpResponse:
    text, numbers = (
        request.GET.get("query", "").strip(),
        versions_of(project).values_list("number", flat=True),
    )
    context: dict[str, Any] = {"text": text, "numbers": list(numbers[:_MODELS_OFFERED])}
    try:
        choice = chosen(TrialChoices, {**request.GET.dict(), "query": text or "none yet"})
        if context["numbers"]:
            model = model_to_try(project, choice.get("model"))
            context |= {
                "tried_model": model.number,
                "numbers": sorted({model.number, *context["numbers"]})[::-1],
            }
            if text and not choice["search"] and (stored := stored_query(project, text)):
                address = reverse("side-by-side", args=[project.slug, stored.pk])
                return redirect(f"{address}?{urlencode({'ranking': model.name, 'tried': text})}")
            if text:
                context |= _searched(
                    project, text, model.number, chosen(PageChoices, request.GET).get("page", 1)
                )
    except Pending as pending:
        context["job"] = pending.job
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return render(request, "rankproj/try.html", context)


def _searched(project: Project, text: str, model: int, page: int) -> dict[str, Any]:
    trial = try_query(
        project, text, model, search=True, start=(page - 1) * RESULTS_A_PAGE, count=RESULTS_A_PAGE
    )
    return {
        "trial": trial,
        "columns": with_documents(project, trial["ranking"], trial["against"]),
        "page": Paginator(range(trial["candidates"]), RESULTS_A_PAGE).get_page(page),
    }


class TrialView(ReportView):
    download_name = "try"

    @documented(Trial, TrialChoices, ResultsWanted)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Any query under a model, with the reasons for each place, beside the current ranking.

        New text is searched for in the project's engine, or else in its documents. Nothing is kept.
        """
        trial = try_query(self.project, **self.chosen(TrialChoices), **self.chosen(ResultsWanted))
        return self.answer(trial, rows_of_both(trial))
