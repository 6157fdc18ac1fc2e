from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotations.desk.serializers import LONGEST_COMMENT
from projects.access import MemberRequest, project_page
from projects.models import Project, Role

# Named in the page, so that the browser fetches them together and not one import after another.
MODULES = ["attention", "candidates", "controls", "deck", "history", "outbox", "panes", "server", "view"]


@project_page(Role.ANNOTATOR)
@never_cache
def desk(request: MemberRequest, project: Project) -> HttpResponse:
    setup = {
        "assignments": reverse("api-assignments", args=[project.slug]),
        "judgments": reverse("api-judgments", args=[project.slug]),
        "recent": reverse("api-own-answers", args=[project.slug]),
        "user": request.user.pk,
        "username": request.user.username,
        "csrfCookie": settings.CSRF_COOKIE_NAME,
        "highlight": project.highlight_terms,
        # Names the browser's store of unsent answers. Another installation at the same address has its own.
        "owner": f"{project.created_at.timestamp()}/{request.user.pk}",
    }
    context = {
        "setup": setup,
        "modules": [f"annotations/desk/{name}.js" for name in MODULES],
        "sides": [("left", "A"), ("right", "B")],
        "longest_comment": LONGEST_COMMENT,
    }
    return render(request, "annotations/desk.html", context)
