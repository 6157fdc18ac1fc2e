from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from annotations.data.current_ranking import current_ranking
from annotations.importing.summary import sentence
from evaluation.report_page import chosen
from projects.access import MemberRequest, project_page
from projects.models import Project, Role
from training.retrieval import starting


@project_page(Role.ENGINEER)
@require_http_methods(["GET", "HEAD", "POST"])
def retrieve(request: MemberRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        starting.start_retrieval(
            project, **chosen(starting.RetrievalChoices, request.POST), user=request.user
        )
        return redirect("retrieve", project.slug)
    job = project.jobs.filter(kind=starting.RETRIEVE).order_by("pk").last()
    last = starting.last_retrieval(project)
    context = {
        "job": job,
        "lack": starting.what_is_lacking(project),
        "fields": starting.searched_fields(project),
        "top": job.params["top"] if job else starting.DEFAULT_TOP,
        "most_top": starting.MOST_TOP,
        "last": last,
        "added": last and sentence(last),
        "has_news": last and starting.has_news(project, last),
        "current": current_ranking(project),
    }
    return render(request, "training/retrieve.html", context)
