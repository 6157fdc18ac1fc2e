from typing import Any

from django.http import HttpResponse
from rest_framework.request import Request

from evaluation.agreement import choices
from evaluation.agreement.annotators import AnnotatorRow, chosen_annotators
from evaluation.agreement.report import AgreementReport, agreement_report, annotator_report
from evaluation.choices import PageChoices
from evaluation.endpoints import Page, ReportView, documented


class AnnotatorPage(Page):
    results: list[AnnotatorRow]


class AgreementView(ReportView):
    download_name = "agreement"

    @documented(AgreementReport)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Krippendorff's alpha for preferences and grades, kappa between annotators, and cycles."""
        report = agreement_report(self.project, wait=False)
        sources = {"preferences": report["preferences"], "grades": report["grades"]}
        return self.answer(
            report, [*({"of": of, **one} for of, one in sources.items() if one), *report["kappas"]]
        )


class AnnotatorsView(ReportView):
    download_name = "annotators"

    @documented(AnnotatorPage, choices.AnnotatorFilters, PageChoices)
    def get(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Each annotator's pace, habits, accuracy and weight. Those who are flagged come first."""
        rows, freshness = annotator_report(self.project, wait=False)
        return self.answer_page(chosen_annotators(rows, **self.chosen(choices.AnnotatorFilters)), freshness)
