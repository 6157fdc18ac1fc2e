from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from evaluation.endpoints import ReportView, documented
from evaluation.held_out.choices import ComparisonChoices, MetricChoices
from training.reports.learning_curve import LearningCurve, learning_curve
from training.reports.side_by_side import SideBySide, side_by_side
from training.reports.versions import VersionHistory, version_history


class SideBySideChoices(ComparisonChoices):
    start = serializers.IntegerField(default=0, min_value=0, max_value=10**6, help_text="Results to skip.")
    count = serializers.IntegerField(default=20, min_value=1, max_value=1000, help_text="Results to give.")


class SideBySideView(ReportView):
    download_name = "query"

    @documented(SideBySide, SideBySideChoices, operation_id="evaluation_query_retrieve")
    def get(self, request: Request, pk: int, **kwargs: Any) -> HttpResponse:
        """One query under two rankings, with each candidate's relevance, votes and RankNet force."""
        found = side_by_side(self.project, pk, **self.chosen(SideBySideChoices))
        columns = (found["ranking"], found["against"])
        return self.answer(
            found, ({"ranking": one["name"], **row} for one in columns for row in one["results"])
        )


class VersionsView(ReportView):
    download_name = "versions"

    @documented(VersionHistory, MetricChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Each model version's NDCG on today's held-out labels."""
        history = version_history(self.project, **self.chosen(MetricChoices))
        return self.answer(history, history["versions"])


class LearningCurveView(ReportView):
    download_name = "learning-curve"

    @documented(LearningCurve, MetricChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Held-out NDCG against the number of training labels, and whether more would help."""
        curve = learning_curve(self.project, **self.chosen(MetricChoices))
        return self.answer(curve, curve["points"])
