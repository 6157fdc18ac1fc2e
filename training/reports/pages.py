from collections.abc import Mapping
from typing import Any

from django.core.paginator import Paginator

from annotations.data.markup import document_html
from annotations.models import Field
from evaluation.choices import PageChoices
from evaluation.held_out.choices import ComparisonChoices, MetricChoices
from evaluation.held_out.scoreboard import Rankings
from evaluation.report_page import Context, chosen, report_page
from projects.access import MemberRequest
from projects.models import Job, Project
from training.reports.charts import learning_chart
from training.reports.side_by_side import side_by_side
from training.reports.versions import version_history
from training.runs.versions import promoted_model, versions_of

RESULTS_A_PAGE = 20


def with_documents(project: Project, *listings: Mapping[str, Any]) -> list[tuple[Any, list[tuple[Any, str]]]]:
    """Each listing, with each of its results beside that document's HTML."""
    shown = list(Field.objects.visible(project).filter(shown=True).values_list("name", "type"))
    return [(one, [(row, document_html(shown, row["fields"])) for row in one["results"]]) for one in listings]


@report_page("training/reports/query.html")
def query(request: MemberRequest, project: Project, pk: int) -> Context:
    choice, page = chosen(ComparisonChoices, request.GET), chosen(PageChoices, request.GET).get("page", 1)
    found = side_by_side(project, pk, start=(page - 1) * RESULTS_A_PAGE, count=RESULTS_A_PAGE, **choice)
    models = versions_of(project)
    model = models.filter(ranking=found["ranking"]["id"]).first() or promoted_model(project) or models.first()
    return {
        "query": found,
        "columns": with_documents(project, found["ranking"], found["against"]),
        "tried_model": model and model.number,
        "text": request.GET.get("tried", ""),
        "page": Paginator(range(found["candidates"]), RESULTS_A_PAGE).get_page(page),
        "rankings": Rankings(project).all,
        "ranking": {"pk": found["ranking"]["id"]},
        "against": {"pk": found["against"]["id"]},
        "choice": choice,
    }


@report_page("training/reports/learning_curve.html")
def curve(request: MemberRequest, project: Project) -> Context:
    if not versions_of(project).exists():
        return {}
    choice = chosen(MetricChoices, request.GET)
    history = version_history(project, fit_curve=True, **choice)
    return {
        "history": history,
        "freshness": history["freshness"],
        "choice": choice,
        "chart": learning_chart(history),
        "job": history["curve_job"] and Job(pk=history["curve_job"]),
    }
