from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from annotations.data.rankings import visible_rankings
from evaluation.charts import interval_chart
from evaluation.held_out import charts, choices
from evaluation.held_out.pooling import POOLED, start_pooling
from evaluation.held_out.query_table import QueryTable
from evaluation.held_out.relevance import Status
from evaluation.held_out.reports import comparison_of, report_of
from evaluation.held_out.scoreboard import Scoreboard, load_scoreboard
from evaluation.held_out.systems import systems_report
from evaluation.held_out.trec import trec_report
from evaluation.ranking_links import link_name
from evaluation.report_page import ROWS_A_PAGE, Context, chosen, report_page
from projects.access import MemberRequest, project_page
from projects.models import Project, Role

REGRESSIONS_SHOWN = 5


def _board(request: MemberRequest, project: Project) -> tuple[Scoreboard, Context]:
    choice = chosen(choices.ComparisonChoices, request.GET)
    board = load_scoreboard(project, **choice)
    kept = {"ranking": link_name(board.ranking), "k": choice["k"], "source": choice.get("source", "")}
    pair, basis = kept | {"against": link_name(board.against)}, board.basis()
    return board, {
        "basis": basis,
        "freshness": board.figures.freshness,
        "rankings": board.rankings.all,
        "ranking": board.ranking,
        "against": board.against,
        "other_promoted": board.rankings.promoted_instead_of(board.ranking),
        "choice": choice,
        "ranking_query": urlencode(kept),
        "pair_query": urlencode(pair),
        # A query's page must use the report's source of relevance, also where that was the default.
        "side_by_side_query": urlencode(pair | {"source": basis["source"]}),
    }


@report_page("evaluation/report.html")
def report(request: MemberRequest, project: Project) -> Context:
    board, context = _board(request, project)
    found = report_of(board)
    return context | {
        "report": found,
        "scored": [found, *found["baselines"]],
        "rankings_chart": charts.rankings_chart(found, found["baselines"], found["metric"]),
        "spread_chart": charts.spread_chart(board.ndcg(board.ranking), found["metric"], (0, 1)),
        "calibration_chart": charts.calibration_chart(found["calibration"]),
    }


@report_page("evaluation/comparison.html")
def comparison(request: MemberRequest, project: Project) -> Context:
    board, context = _board(request, project)
    found = comparison_of(board)
    worst = QueryTable(board, status=Status.COUNTED.key, sort="difference")[:REGRESSIONS_SHOWN]
    return context | {
        "comparison": found,
        "scored": [found["ranking"], found["against"]],
        "regressions": [row for row in worst if row["difference"] < -1e-9],
        "difference_chart": charts.difference_chart(board),
        "slices_chart": interval_chart(found["slices"], "tag", "difference", "Difference in NDCG"),
    }


@project_page(Role.ENGINEER)
@require_POST
def pool(request: MemberRequest, project: Project) -> HttpResponse:
    choice = chosen(choices.PoolChoices, request.POST)
    start_pooling(project, user=request.user, **choice)
    messages.success(request, POOLED)
    return redirect(f"{reverse('comparison', args=[project.slug])}?{urlencode(choice)}")


@report_page("evaluation/queries.html")
def queries(request: MemberRequest, project: Project) -> Context:
    board, context = _board(request, project)
    filters = {"status": Status.COUNTED.key, "sort": "ndcg"} | chosen(choices.QueryFilters, request.GET)
    counts = {Status.COUNTED.key: context["basis"]["queries"], **context["basis"]["counts"]["left_out"]}
    return context | {
        "page": Paginator(QueryTable(board, **filters), ROWS_A_PAGE).get_page(request.GET.get("page")),
        "filters": filters,
        "table_query": f"{context['pair_query']}&{urlencode(filters)}",
        "statuses": [(status.key, status.label, counts[status.key]) for status in Status],
        "tags": sorted({*board.common_tags, filters.get("tag", "")} - {""}),
    }


@report_page("evaluation/systems.html")
def systems(request: MemberRequest, project: Project) -> Context:
    found = systems_report(project, wait=False)
    chart = interval_chart(found["systems"], "system", "win_rate", "Win rate")
    return {"report": found, "freshness": found["freshness"], "chart": chart}


@report_page("evaluation/trec.html")
def trec(request: MemberRequest, project: Project) -> Context:
    choice, rankings = chosen(choices.TrecChoices, request.GET), list(visible_rankings(project))
    if not rankings:
        return {}
    found = trec_report(project, wait=False, **choice)
    return {
        "report": found,
        "freshness": found["freshness"],
        "rankings": rankings,
        "ranking": {"pk": found["id"]},
        "choice": choice,
        "page": Paginator(found["per_query"], ROWS_A_PAGE).get_page(request.GET.get("page")),
    }
