from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from evaluation.agreement import choices
from evaluation.agreement.annotators import chosen_annotators
from evaluation.agreement.audits import DEFAULT_SAMPLE, start_audit
from evaluation.agreement.report import KAPPA_ITEMS, agreement_report, annotator_report
from evaluation.report_page import ROWS_A_PAGE, Context, chosen, report_page
from projects.access import MemberRequest, project_page
from projects.models import Project, Role

KAPPAS_A_PAGE = 15


@report_page("evaluation/agreement.html")
def agreement(request: MemberRequest, project: Project) -> Context:
    found = agreement_report(project, wait=False)
    return {
        "report": found,
        "freshness": found["freshness"],
        "sources": [
            ("Preferences", "pairs", found["preferences"]),
            ("Grades", "candidates", found["grades"]),
        ],
        "page": Paginator(found["kappas"], KAPPAS_A_PAGE).get_page(request.GET.get("page")),
        "kappa_items": KAPPA_ITEMS,
        "audit_step": DEFAULT_SAMPLE,
    }


@project_page(Role.ENGINEER)
@require_POST
def audit(request: MemberRequest, project: Project) -> HttpResponse:
    start_audit(project, **chosen(choices.AuditChoices, request.POST), user=request.user)
    messages.success(request, "The audit's pairs are being queued. Annotators get them next, unannounced.")
    return redirect("agreement", project.slug)


@report_page("evaluation/annotators.html")
def annotators(request: MemberRequest, project: Project) -> Context:
    rows, freshness = annotator_report(project, wait=False)
    filters = chosen(choices.AnnotatorFilters, request.GET)
    page = Paginator(chosen_annotators(rows, **filters), ROWS_A_PAGE).get_page(request.GET.get("page"))
    return {"page": page, "filters": filters, "freshness": freshness, "anyone": bool(rows)}
