from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.endpoints import Queued, ReportView, documented, shape
from projects.web.api_views import validated
from training.clicks import jobs
from training.clicks.choices import AskChoices, TrafficChoices
from training.clicks.report import click_report
from training.clicks.report_types import ClickReport


class ClicksView(ReportView):
    download_name = "attention"

    @documented(ClickReport)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """The click logs: attention by position, coverage, agreement with people, and how much they count."""
        report = click_report(self.project, wait=False)
        return self.answer(report, report["attention"])


class AskView(ReportView):
    @extend_schema(request=AskChoices, responses={202: shape(Queued)})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Ask annotators the pairs in which clicks most clearly disagree with the ranker."""
        job = jobs.start_asking(self.project, user=self.user, **validated(AskChoices, request.data))
        return Response(Queued(job=job.pk, message=jobs.ASKED), status=202)


class TrafficView(ReportView):
    @extend_schema(request=TrafficChoices, responses={202: shape(Queued)})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Add a sample of the logged queries, each drawn in proportion to its searches."""
        job = jobs.start_choosing(self.project, user=self.user, **validated(TrafficChoices, request.data))
        return Response(Queued(job=job.pk, message=jobs.CHOSEN), status=202)
