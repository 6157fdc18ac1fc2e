from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.web.api_views import ProjectView, validated
from training.models import PairSet, Run
from training.runs.options import RunOptionsSerializer
from training.runs.serializers import PairSetSerializer, RunSerializer
from training.runs.starting import cancel_run, runs_of, start_run


class RunView(ProjectView):
    role = Role.ENGINEER
    serializer_class = RunSerializer
    queryset = Run.objects.none()

    def get_queryset(self) -> QuerySet[Run]:
        return runs_of(self.project)


class RunList(mixins.ListModelMixin, RunView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Training runs, newest first."""
        return self.list(request)

    @extend_schema(request=RunOptionsSerializer, responses={202: RunSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Train a model in the background. Poll the run until it is `done`, `failed` or `cancelled`."""
        run = start_run(self.project, validated(RunOptionsSerializer, request.data), self.user)
        return Response(RunSerializer(run).data, status.HTTP_202_ACCEPTED)


class RunDetail(mixins.RetrieveModelMixin, RunView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """How far a run has come, and the number of the model that it left."""
        return self.retrieve(request)


class RunCancel(mixins.RetrieveModelMixin, RunView):
    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Cancel a run. One that has ended stays as it is."""
        cancel_run(self.get_object())
        return self.retrieve(request)


class PairSetDetail(mixins.RetrieveModelMixin, ProjectView):
    role = Role.ENGINEER
    serializer_class = PairSetSerializer
    queryset = PairSet.objects.none()

    def get_queryset(self) -> QuerySet[PairSet]:
        return self.project.pair_sets.all()

    def get(self, request: Request, **kwargs: Any) -> Response:
        """What a run's pair set holds."""
        return self.retrieve(request)
