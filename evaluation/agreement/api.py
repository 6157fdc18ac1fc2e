from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.agreement import choices
from evaluation.agreement.annotators import AnnotatorRow, chosen_annotators
from evaluation.agreement.audits import start_audit
from evaluation.agreement.report import AgreementReport, agreement_report, annotator_report
from evaluation.choices import PageChoices
from evaluation.endpoints import Page, ReportView, documented
from projects.jobs.api import JobSerializer
from projects.models import Role
from projects.web.api_views import ProjectView, validated


class AnnotatorPage(Page):
    results: list[AnnotatorRow]


class AgreementView(ReportView):
    download_name = "agreement"

    @documented(AgreementReport)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Krippendorff's alpha for preferences and grades, model judges beside people, kappas, and cycles."""
        report = agreement_report(self.project, wait=False)
        sources = {"preferences": report["preferences"], "grades": report["grades"]}
        alphas = [{"of": of, **one} for of, one in sources.items() if one]
        return self.answer(report, [*alphas, *report["models"], *report["kappas"]])


class AuditsView(ProjectView):
    role = Role.ENGINEER

    @extend_schema(request=choices.AuditChoices, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Have people check a model judge. The pairs come through `assignments/`."""
        job = start_audit(self.project, **validated(choices.AuditChoices, request.data), user=self.user)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class AnnotatorsView(ReportView):
    download_name = "annotators"

    @documented(AnnotatorPage, choices.AnnotatorFilters, PageChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Each annotator's pace, habits, accuracy and weight. Those who are flagged come first."""
        rows, freshness = annotator_report(self.project, wait=False)
        return self.answer_page(chosen_annotators(rows, **self.chosen(choices.AnnotatorFilters)), freshness)
