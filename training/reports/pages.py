from django.core.paginator import Paginator

from annotations.data.markup import document_html
from annotations.models import Field
from evaluation.choices import PageChoices
from evaluation.held_out.choices import ComparisonChoices, MetricChoices
from evaluation.held_out.scoreboard import Rankings
from evaluation.report_page import Context, chosen, report_page
from projects.access import MemberRequest
from projects.models import Project
from training.reports.charts import ndcg_curve
from training.reports.learning_curve import learning_curve
from training.reports.side_by_side import side_by_side
from training.reports.versions import version_history
from training.runs.versions import versions_of

RESULTS_A_PAGE = 20


@report_page("training/reports/query.html")
def query(request: MemberRequest, project: Project, pk: int) -> Context:
    choice, page = chosen(ComparisonChoices, request.GET), chosen(PageChoices, request.GET).get("page", 1)
    found = side_by_side(project, pk, start=(page - 1) * RESULTS_A_PAGE, count=RESULTS_A_PAGE, **choice)
    shown = list(Field.objects.visible(project).filter(shown=True).values_list("name", "type"))
    return {
        "query": found,
        "columns": [
            (column, [(row, document_html(shown, row["fields"])) for row in column["results"]])
            for column in (found["ranking"], found["against"])
        ],
        "page": Paginator(range(found["candidates"]), RESULTS_A_PAGE).get_page(page),
        "rankings": Rankings(project).all,
        "ranking": {"pk": found["ranking"]["id"]},
        "against": {"pk": found["against"]["id"]},
        "choice": choice,
    }


@report_page("training/reports/versions.html")
def versions(request: MemberRequest, project: Project) -> Context:
    if not versions_of(project).exists():
        return {}
    choice = chosen(MetricChoices, request.GET)
    history = version_history(project, **choice)
    chart = ndcg_curve(history, history["versions"], "number", "Model")
    return {"history": history, "freshness": history["freshness"], "choice": choice, "chart": chart}


@report_page("training/reports/learning_curve.html")
def curve(request: MemberRequest, project: Project) -> Context:
    if not versions_of(project).exists():
        return {}
    choice = chosen(MetricChoices, request.GET)
    found = learning_curve(project, **choice)
    chart = ndcg_curve(found, found["points"], "judgments", "Training judgments", log_x=True)
    return {"curve": found, "freshness": found["freshness"], "choice": choice, "chart": chart}
