from collections.abc import Iterator, Mapping
from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from annotations.report_cache import Pending
from evaluation.endpoints import ReportView, documented
from evaluation.held_out.choices import ComparisonChoices, MetricChoices
from projects.errors import Refusal
from projects.models import Job
from training.reports.side_by_side import SideBySide, side_by_side
from training.reports.versions import NO_MODEL, VersionHistory, version_history
from training.runs.versions import versions_of


class ResultsWanted(serializers.Serializer):
    start = serializers.IntegerField(default=0, min_value=0, max_value=10**6, help_text="Results to skip.")
    count = serializers.IntegerField(default=20, min_value=1, max_value=1000, help_text="Results to give.")


def rows_of_both(found: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for listing in found["ranking"], found["against"]:
        yield from ({"ranking": listing["name"], **row} for row in listing["results"])


class SideBySideView(ReportView):
    download_name = "query"

    @documented(SideBySide, ComparisonChoices, ResultsWanted, operation_id="evaluation_query_retrieve")
    def get(self, request: Request, pk: int, **kwargs: Any) -> HttpResponse:
        """One query under two rankings: its judgments, the worst mistakes, and a model's reasons."""
        found = side_by_side(self.project, pk, **self.chosen(ComparisonChoices), **self.chosen(ResultsWanted))
        return self.answer(found, rows_of_both(found))


class VersionsView(ReportView):
    download_name = "versions"

    @documented(VersionHistory, MetricChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """As `learning-curve/`, without waiting for the curve. Its CSV lists the models."""
        history = version_history(self.project, **self.chosen(MetricChoices))
        return self.answer(history, history["versions"])


class LearningCurveView(ReportView):
    download_name = "learning-curve"

    @documented(VersionHistory, MetricChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Whether more judgments would help: the learning curve, and each model on today's labels."""
        if not versions_of(self.project).exists():
            raise Refusal(NO_MODEL, status=409)
        history = version_history(self.project, fit_curve=True, **self.chosen(MetricChoices))
        if history["curve_job"]:
            raise Pending(Job(pk=history["curve_job"]))
        return self.answer(history, history["points"])
