from copy import copy
from typing import Any

import orjson
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from annotations.data.current_ranking import current_ranking
from connectors.engines import setup
from connectors.engines.model_jobs import INSTALL, VERIFY, start_model_job
from connectors.engines.proposing import example_query
from connectors.engines.setup import EngineSerializer, find_engine
from connectors.engines.snapshots import newest_job, start_snapshot
from connectors.engines.targets import TargetChoices, models_for_engines, target_of
from connectors.models import Engine
from connectors.servers import ENGINE_KINDS, allowed_servers
from evaluation.report_page import chosen
from projects.access import MemberRequest, project_page
from projects.edits import expected_by_page
from projects.errors import Refusal
from projects.models import Project, Role
from training.features.snapshots import published_snapshots
from training.runs.versions import find_model, load_recipe
from training.serving.exports import default_name

_EDITED = ("index", "search", "results", "id_field", "shown_fields", "features", "top", "every_hours")
_SNAPSHOTS_SHOWN = 10
_FAILURES_SHOWN = 20


@project_page(Role.ENGINEER)
@require_http_methods(["GET", "HEAD", "POST"])
def engines(request: MemberRequest, project: Project) -> HttpResponse:
    context: dict[str, Any] = {"sent": request.POST}
    if request.method == "POST":
        given = {key: request.POST[key] for key in ("name", "server", "index") if request.POST.get(key)}
        try:
            engine = setup.add_engine(
                project, **chosen(EngineSerializer, {"name": given.get("server")} | given)
            )
            return redirect(reverse("engine", args=[project.slug, engine.name]) + "?try")
        except Refusal as refusal:
            context["error"] = str(refusal)
    context |= {
        "engines": project.engines.order_by("name"),
        "servers": allowed_servers(project, ENGINE_KINDS),
    }
    return render(request, "connectors/engines.html", context, status=400 if "error" in context else 200)


@project_page(Role.ENGINEER)
@require_http_methods(["GET", "HEAD", "POST"])
def engine_page(request: MemberRequest, project: Project, engine: str) -> HttpResponse:
    saved = find_engine(project, engine)
    kinds = {server.name: server.kind for server in allowed_servers(project, ENGINE_KINDS)}
    context = {"engine": saved, "kind": kinds.get(saved.server.lower()), **_form(saved, request)}
    try:
        tried = saved
        if request.method == "POST":
            values = _submitted(saved, request.POST)
            if request.POST.keys() & {"save", "snapshot"}:
                setup.change_engine(saved, values, expected_by_page(request))
                if "snapshot" in request.POST:
                    start_snapshot(saved, user=request.user)
                else:
                    messages.success(request, "Saved. The next snapshot will use it.")
                return redirect("engine", project.slug, saved.name)
            tried = setup.drafted(copy(saved), values)
        if context["query"] and (request.method == "POST" or "try" in request.GET):
            context |= _trial(tried, context["query"], context["form"]["shown_fields"])
    except Refusal as refusal:
        context["error"] = str(refusal)
    failed = "error" in context and request.method == "POST"
    return render(request, "connectors/engine.html", context | _history(saved), status=400 if failed else 200)


def _form(engine: Engine, request: MemberRequest) -> dict[str, Any]:
    """What was typed stays in the form, also where it is wrong."""
    saved = {name: getattr(engine, name) for name in _EDITED}
    lines = [f'  "{name}": {orjson.dumps(query).decode()}' for name, query in engine.features]
    form = saved | {"features": "{\n" + ",\n".join(lines) + "\n}" if lines else "{}"}
    if request.method == "POST":
        form |= request.POST.dict() | {"shown_fields": request.POST.getlist("shown_fields")}
    return {
        "form": form,
        "field_names": form["shown_fields"],
        "expected": request.POST.get("expected") or orjson.dumps(saved).decode(),
        "query": request.POST.get("query", "").strip() or example_query(engine.project),
    }


def _submitted(engine: Engine, sent: QueryDict) -> dict[str, Any]:
    given: dict[str, Any] = {name: sent[name] for name in _EDITED if name in sent}
    given |= {"shown_fields": sent.getlist("shown_fields"), "every_hours": sent.get("every_hours") or None}
    if "search" in given:
        given["search"] = given["search"].replace("\r\n", "\n")
    try:
        given["features"] = orjson.loads(sent.get("features", "{}").strip() or "null")
    except orjson.JSONDecodeError as error:
        raise Refusal(f"The features must be a JSON object of queries by name: {error}.") from None
    return chosen(EngineSerializer, given | {"name": engine.name})


def _trial(engine: Engine, text: str, shown: list[str]) -> dict[str, Any]:
    results = setup.try_search(engine, text)["results"]
    names = [name for result in results for name in result["fields"] if name != engine.id_field]
    cards = [
        {
            **result,
            "shown": [(name, _text(result["fields"][name])) for name in shown if name in result["fields"]],
        }
        for result in results
    ]
    return {"tried": True, "results": cards, "field_names": list(dict.fromkeys([*shown, *names]))}


def _text(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value)


def _history(engine: Engine) -> dict[str, Any]:
    project = engine.project
    snapshots = published_snapshots(project).filter(engine=engine.name).select_related("source", "ranking")
    newest = list(snapshots.annotate(failed=Count("ranking__failed_searches")).reverse()[:_SNAPSHOTS_SHOWN])
    failures = newest[0].ranking.failed_searches.select_related("query")[:_FAILURES_SHOWN] if newest else []
    trained = [(one, load_recipe(one).engine) for one in models_for_engines(project)]
    return {
        "job": newest_job(engine),
        "snapshots": newest,
        "failures": failures,
        "current": current_ranking(project),
        "models": [one for one, search in trained if search and search.engine == engine.name],
    }


@project_page(Role.ENGINEER)
@require_POST
def delete(request: MemberRequest, project: Project, engine: str) -> HttpResponse:
    project.engines.filter(name=engine).delete()
    return redirect("engines", project.slug)


@project_page(Role.ENGINEER)
@require_http_methods(["GET", "HEAD", "POST"])
def model_in_engine(request: MemberRequest, project: Project, number: int) -> HttpResponse:
    if request.method == "POST":
        return _start(VERIFY, request, number)
    version = find_model(project, number)
    jobs = project.jobs.filter(kind__in=[INSTALL, VERIFY], params__number=number)
    job = jobs.order_by("pk").last()
    context = {
        "model": version,
        "engine": load_recipe(version).engine,
        "job": job,
        "params": job.params if job else {"name": default_name(version)},
    }
    return render(request, "connectors/model_in_engine.html", context)


@project_page(Role.ADMIN)
@require_POST
def install(request: MemberRequest, project: Project, number: int) -> HttpResponse:
    return _start(INSTALL, request, number)


def _start(kind: str, request: MemberRequest, number: int) -> HttpResponse:
    target = target_of(request.project, number, **chosen(TargetChoices, request.POST))
    start_model_job(kind, target, request.user)
    return redirect("model-in-engine", request.project.slug, number)
