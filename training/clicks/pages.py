from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotations.models import Judgment
from annotations.queue.progress import count_waiting
from evaluation.charts import with_intervals
from evaluation.report_page import Context, chosen, report_page
from projects.access import MemberRequest, project_page
from projects.models import Job, Project, Role
from projects.web.charts import Chart, Series
from training.clicks import choices, jobs
from training.clicks.report import click_report
from training.clicks.report_types import Position


@report_page("training/clicks.html")
def clicks(request: MemberRequest, project: Project) -> Context:
    report = click_report(project, wait=False)
    newest = project.jobs.filter(kind__in=[jobs.ASKING, jobs.CHOOSING]).order_by("pk").last()
    return {
        "report": report,
        "freshness": report["freshness"],
        "chart": _attention_chart(report["attention"]),
        "choices": choices,
        "waiting": count_waiting(project, Judgment.Reason.DOUBTED),
        "job": newest if newest and newest.status != Job.Status.DONE else None,
    }


@project_page(Role.ENGINEER)
@require_POST
def ask(request: MemberRequest, project: Project) -> HttpResponse:
    jobs.start_asking(project, user=request.user, **chosen(choices.AskChoices, request.POST))
    messages.success(request, jobs.ASKED)
    return redirect("clicks", project.slug)


@project_page(Role.ENGINEER)
@require_POST
def choose(request: MemberRequest, project: Project) -> HttpResponse:
    jobs.start_choosing(project, user=request.user, **chosen(choices.TrafficChoices, request.POST))
    messages.success(request, jobs.CHOSEN)
    return redirect("clicks", project.slug)


def _attention_chart(rows: list[Position]) -> Chart | None:
    if len(rows) < 2:
        return None
    positions, first = [row["position"] for row in rows], rows[0]["click_rate"]
    series = [with_intervals("Attention", positions, rows, "attention")]
    if first:
        series.append(
            Series("Click rate", positions, [row["click_rate"] / first for row in rows], muted=True)
        )
    description = "Attention at each position with its 95% interval, beside the click rate"
    return Chart("line", description, series, "Position", "Share of the first position's")
