from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import visible_rankings
from evaluation.duels import following
from evaluation.duels.choices import MOST_DEPTH, DuelChoices
from evaluation.duels.examples import won_queries
from evaluation.duels.model_views import model_views
from evaluation.duels.report import DuelReport, report_of
from evaluation.duels.starting import DEFAULT_DEPTH, resume, start_duel
from evaluation.models import Duel
from evaluation.report_page import ROWS_A_PAGE, chosen
from projects.access import MemberRequest, project_page
from projects.models import Project, Role
from projects.web.charts import Chart, Series
from rankmath.duels.standing import DEFAULT_MARGIN


@project_page(Role.ENGINEER)
@require_http_methods(["GET", "HEAD", "POST"])
def duels(request: MemberRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        started, _ = start_duel(project, **chosen(DuelChoices, request.POST), user=request.user)
        return redirect("duel", project.slug, started.pk)
    rankings, current = list(visible_rankings(project).reverse()), current_ranking(project)
    asked = request.GET.get("ranking")
    challengers = sorted(
        rankings, key=lambda one: (str(one.pk) != asked, one == current, one.kind == one.Kind.BASELINE)
    )
    listed = project.duels.order_by("-pk").defer(*Duel.PACKED)
    context = {
        "page": Paginator(listed, ROWS_A_PAGE).get_page(request.GET.get("page")),
        "challengers": challengers,
        "rivals": sorted(rankings, key=lambda one: (one == challengers[0], one != current)),
        "current": current,
        "depth": DEFAULT_DEPTH,
        "most_depth": MOST_DEPTH,
        "margin": DEFAULT_MARGIN,
    }
    return render(request, "evaluation/duels/list.html", context)


@project_page(Role.ENGINEER)
@require_safe
def duel(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    found = following.find_duel(project, pk)
    report = report_of(found)
    context = {
        "duel": found,
        "report": report,
        "chart": lead_chart(report),
        "model_views": model_views(found),
        "sides": [(found.ranking_name, won_queries(found, 1)), (found.against_name, won_queries(found, -1))],
        "current": current_ranking(project),
    }
    return render(request, "evaluation/duels/duel.html", context)


@project_page(Role.ENGINEER)
@require_POST
def stop(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    following.stop(following.find_duel(project, pk))
    return redirect("duel", project.slug, pk)


@project_page(Role.ENGINEER)
@require_POST
def go_on(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    resume(following.find_duel(project, pk))
    return redirect("duel", project.slug, pk)


def lead_chart(report: DuelReport) -> Chart | None:
    looks = report["looks"]
    if len(looks) < 2:
        return None
    pairs = [look["pairs"] for look in looks]
    low, high = zip(*(look["lead_ci"] for look in looks), strict=True)
    series = [
        Series("Lead, with its interval", pairs, [look["lead"] for look in looks], low, high),
        Series("Level", [pairs[0], pairs[-1]], [0, 0], muted=True),
    ]
    return Chart(
        "line", "The lead and its interval, as pairs were answered", series, "Pairs answered", "Lead"
    )
