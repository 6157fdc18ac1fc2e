from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from annotations.models import Annotator
from connectors.judges.plans import TRIAL_SIZE
from connectors.judges.serializers import JudgeRunSerializer, JudgeSerializer, NewRun, RunChoices
from connectors.judges.starting import add_judge, estimate, start_run
from connectors.judges.trials import tried_items
from connectors.models import Judge
from connectors.servers import MODEL_KIND, allowed_servers
from evaluation.report_page import Context, chosen
from projects.access import MemberRequest, project_page
from projects.errors import Refusal
from projects.models import Project, Role

RUNS_SHOWN = 10


@project_page(Role.ENGINEER)
@require_http_methods(["GET", "HEAD", "POST"])
def judges(request: MemberRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        added, _ = add_judge(project, **chosen(JudgeSerializer, request.POST))
        return redirect("model-judge", project.slug, added.pk)
    models = Annotator.objects.visible(project).filter(is_model=True).order_by("name")
    context = {
        "judges": project.judges.select_related("annotator").order_by("pk"),
        "imported": models.exclude(pk__in=project.judges.values("annotator")),
        "servers": [server.name for server in allowed_servers(project, [MODEL_KIND])],
        "tasks": Judge.Task.choices,
    }
    return render(request, "connectors/judges/list.html", context)


@project_page(Role.ENGINEER)
@require_http_methods(["GET", "HEAD", "POST"])
def judge(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    found = get_object_or_404(project.judges, pk=pk)
    if request.method == "POST":
        if "estimate" not in request.POST:
            start_run(found, **chosen(NewRun, request.POST), user=request.user)
        given = {name: value for name, value in request.POST.items() if value and name in RunChoices().fields}
        return redirect(f"{request.path}?{urlencode(given)}")
    options = chosen(RunChoices, request.GET)
    runs = list(found.runs.select_related("job").order_by("-pk")[:RUNS_SHOWN])
    trial = found.runs.filter(trial=True).exclude(digests=[]).order_by("pk").last()
    context: Context = {
        "judge": found,
        "options": options,
        "runs": [(run, JudgeRunSerializer().get_paid(run)) for run in runs],
        "latest": runs[0] if runs else None,
        "tried": tried_items(trial) if trial else [],
        "trial_size": TRIAL_SIZE,
        "duels": project.duels.order_by("-pk").only("project", "ranking_name", "against_name")[:RUNS_SHOWN],
    }
    try:
        context["estimate"] = estimate(found, **options)
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return render(request, "connectors/judges/judge.html", context)
