from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.queue.progress import MOST_COUNTED
from evaluation.endpoints import shape
from evaluation.models import Duel
from projects.access import MemberRequest, project_page
from projects.models import Job, Project, Role
from projects.web.api_views import ProjectView
from rankproj.overview.charts import pace_chart
from rankproj.overview.summary import Overview, overview_of
from training.reports.charts import learning_chart

DUELS_SHOWN = 3


@project_page(Role.ENGINEER)
@require_safe
def overview(request: MemberRequest, project: Project) -> HttpResponse:
    found = overview_of(project, request.role)
    progress, model, history = found["progress"], found["model"], found["history"]
    stored = (progress, model and model["held_out"])
    older = [part["freshness"]["computed_at"] for part in stored if part and not part["freshness"]["current"]]
    context = {
        "job": Job(pk=found["computing"][0]) if found["computing"] else None,
        "figures_from": min(older, default=None),
        "sides": {"Training": progress["train"], "Held-out": progress["test"]} if progress else {},
        "pace_chart": progress and pace_chart(progress),
        "learning_chart": history and learning_chart(history),
        "duels": project.duels.order_by("-pk").defer(*Duel.PACKED)[:DUELS_SHOWN],
        "most_counted": MOST_COUNTED,
    }
    return render(request, "rankproj/overview.html", {**found, **context})


class OverviewView(ProjectView):
    role = Role.ENGINEER

    @extend_schema(responses={200: shape(Overview)})
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Progress, pace, the promoted model, NDCG against judgments spent, and the next useful step."""
        return Response(overview_of(self.project, self.member_role))
