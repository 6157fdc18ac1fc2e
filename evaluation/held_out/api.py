from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.choices import PageChoices
from evaluation.endpoints import Page, Queued, ReportView, documented, shape
from evaluation.held_out import choices
from evaluation.held_out.pooling import POOLED, start_pooling
from evaluation.held_out.query_table import QueryTable
from evaluation.held_out.report_types import Comparison, HeldOutReport, QueryRow
from evaluation.held_out.reports import comparison_of, report_of
from evaluation.held_out.scoreboard import load_scoreboard
from evaluation.held_out.systems import SystemsReport, systems_report
from evaluation.held_out.trec import TrecReport, trec_report
from projects.web.api_views import validated


class QueryPage(Page):
    results: list[QueryRow]


class HeldOutView(ReportView):
    download_name = "held-out"

    @documented(HeldOutReport, choices.RankingChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """A ranking's NDCG and other measures on the held-out queries, beside the baselines."""
        board = load_scoreboard(self.project, **self.chosen(choices.RankingChoices))
        report = report_of(board)
        basis = {"metric": report["metric"], "queries": report["queries"]}
        return self.answer(
            report, ({**basis, **one} for one in (board.score(board.ranking), *report["baselines"]))
        )


class ComparisonView(ReportView):
    download_name = "comparison"

    @documented(Comparison, choices.ComparisonChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Two rankings on the same queries and labels, overall and for each query tag."""
        found = comparison_of(load_scoreboard(self.project, **self.chosen(choices.ComparisonChoices)))
        scores = {"ndcg_ci": found["ranking"]["ndcg_ci"], "against_ndcg": found["against"]["ndcg"]}
        overall: dict[str, Any] = {
            "tag": "",
            "queries": found["queries"],
            "ndcg": found["ranking"]["ndcg"],
            **scores,
        }
        overall |= {name: value for name, value in found.items() if not isinstance(value, dict)}
        return self.answer(found, [overall, *found["slices"]])


class PoolView(ReportView):
    @extend_schema(request=choices.PoolChoices, responses={202: shape(Queued)})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Have two rankings' top ten judged blind, on every held-out query."""
        job = start_pooling(self.project, user=self.user, **validated(choices.PoolChoices, request.data))
        return Response(Queued(job=job.pk, message=POOLED), status=202)


class QueriesView(ReportView):
    download_name = "queries"

    @documented(QueryPage, choices.ComparisonChoices, choices.QueryFilters, PageChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Each held-out query's NDCG under two rankings. `sort=difference` puts regressions first."""
        board = load_scoreboard(self.project, **self.chosen(choices.ComparisonChoices))
        return self.answer_page(
            QueryTable(board, **self.chosen(choices.QueryFilters)), board.figures.freshness
        )


class SystemsView(ReportView):
    download_name = "systems"

    @documented(SystemsReport)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Win rates of the systems that made the candidates, or else of the imported rankings."""
        report = systems_report(self.project, wait=False)
        return self.answer(report, report["systems"] + report["head_to_head"])


class TrecView(ReportView):
    download_name = "trec-eval"

    @documented(TrecReport, choices.TrecChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """A ranking's figures under trec_eval's conventions."""
        report = trec_report(self.project, wait=False, **self.chosen(choices.TrecChoices))
        means = {name: figure["mean"] for name, figure in report["measures"].items()}
        return self.answer(report, [*report["per_query"], {"query_id": "all", **means}])
