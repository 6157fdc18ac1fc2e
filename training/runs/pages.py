"""The Training section: retraining, runs, pair sets and models."""

import json
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotations.report_cache import Pending
from evaluation.held_out.reports import report_of
from evaluation.held_out.scoreboard import load_scoreboard
from projects.access import MemberRequest, project_page
from projects.edits import expected_by_page
from projects.errors import Refusal
from projects.models import Project, Role
from training.models import ModelVersion
from training.runs import charts, promotion
from training.runs.forms import RetrainForm
from training.runs.options import describe_options
from training.runs.starting import retrain_options, runs_of, start_run, unfinished_run
from training.runs.versions import find_model, load_recipe, promoted_model, versions_of

RUNS_A_PAGE = 15
LOG_A_PAGE = 8
FEATURES_SHOWN = 12


@project_page(Role.ENGINEER)
@require_http_methods(["GET", "HEAD", "POST"])
def training(request: MemberRequest, project: Project) -> HttpResponse:
    form = RetrainForm(request.POST if request.method == "POST" else None)
    form.initial = {**form.initial, **retrain_options(project)}
    if form.is_valid():
        try:
            return redirect("run", project.slug, start_run(project, form.options(), request.user).pk)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    promoted, runs = promoted_model(project), Paginator(runs_of(project), RUNS_A_PAGE)
    page, scores = runs.get_page(request.GET.get("page")), _recent_scores(promoted)
    state = promotion.promotion_state(project)
    context = {
        "form": form,
        "promoted": promoted,
        "score": promoted and scores.get(promoted.ranking_id),
        "previous": state["previous"],
        "expected": json.dumps(state),
        "unfinished": unfinished_run(project),
        "page": page,
        "rows": [(run, scores.get(run.model.ranking_id) if hasattr(run, "model") else None) for run in page],
        "log": promotion.promotion_log(project)[:LOG_A_PAGE],
    }
    return render(request, "training/training.html", context, status=400 if form.errors else 200)


@project_page(Role.ENGINEER)
@require_safe
def run(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    found = get_object_or_404(runs_of(project), pk=pk)
    if found.state.finished and hasattr(found, "model"):
        return redirect("model", project.slug, found.model.number)
    return render(request, "training/run.html", {"run": found, "options": describe_options(found.options)})


@project_page(Role.ENGINEER)
@require_safe
def pair_set(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    found = get_object_or_404(project.pair_sets, pk=pk)
    context = {
        "pair_set": found,
        "summary": found.summary,
        "options": describe_options(found.options),
        "chart": charts.targets(found.summary),
        "model": versions_of(project).filter(pair_set=found).first(),
    }
    return render(request, "training/pair_set.html", context)


@project_page(Role.ENGINEER)
@require_safe
def model(request: MemberRequest, project: Project, number: int) -> HttpResponse:
    version = find_model(project, number)
    details, meanings = version.details, {one.name: one.meaning for one in load_recipe(version).features}
    importances = [{**row, "meaning": meanings[row["feature"]]} for row in details["importances"]]
    context: dict[str, Any] = {
        "model": version,
        "promoted": promoted_model(project),
        "expected": json.dumps(promotion.promotion_state(project)),
        "options": describe_options(version.run.options),
        "members": [(m, charts.training_loss(m), charts.validation_loss(m)) for m in details["members"]],
        "leading": importances[:FEATURES_SHOWN],
        "others": importances[FEATURES_SHOWN:],
    }
    try:
        context["report"] = report_of(load_scoreboard(project, version.ranking))
    except Pending as pending:
        context["pending"] = pending.job
    except Refusal as refusal:
        context["report_problem"] = str(refusal)
    return render(request, "training/model.html", context)


@project_page(Role.ENGINEER)
@require_POST
def promote(request: MemberRequest, project: Project, number: int) -> HttpResponse:
    promotion.promote(find_model(project, number), request.user, expected=expected_by_page(request))
    messages.success(request, f"Model {number} is promoted, and now answers ranking requests.")
    return redirect("training", project.slug)


@project_page(Role.ENGINEER)
@require_POST
def decline(request: MemberRequest, project: Project, number: int) -> HttpResponse:
    promotion.decline(find_model(project, number))
    messages.success(request, f"Model {number} is declined. You can still promote it on its page.")
    return redirect("overview", project.slug)


@project_page(Role.ENGINEER)
@require_POST
def roll_back(request: MemberRequest, project: Project) -> HttpResponse:
    version = promotion.roll_back(project, request.user, expected=expected_by_page(request))
    messages.success(request, f"Rolled back. {version.name} answers ranking requests again.")
    return redirect("training", project.slug)


def _recent_scores(promoted: ModelVersion | None) -> dict[int | None, Any]:
    """Held-out figures by ranking, for the promoted and the newest models, if they are at hand."""
    if promoted is None:
        return {}
    try:
        board = load_scoreboard(promoted.project, promoted.ranking)
    except (Pending, Refusal):
        return {}
    scored = [board.ranking, *board.rankings.recent_models]
    return {ranking.pk: {**board.score(ranking), **board.basis()} for ranking in scored}
