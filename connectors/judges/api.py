from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.judges import serializers
from connectors.judges.starting import Estimate, add_judge, estimate, start_run
from connectors.models import Judge, JudgeReply, JudgeRun
from evaluation.endpoints import shape
from projects.models import Role
from projects.web.api_views import ProjectView, validated


class JudgeList(mixins.ListModelMixin, ProjectView):
    role = Role.ENGINEER
    serializer_class = serializers.JudgeSerializer
    queryset = Judge.objects.none()

    def get_queryset(self) -> QuerySet[Judge]:
        return self.project.judges.select_related("annotator").order_by("pk")

    def get(self, request: Request, **kwargs: Any) -> Response:
        """The model judges that are asked from here. `agreement/` measures these and imported ones."""
        return self.list(request)

    @extend_schema(responses={200: serializer_class, 201: serializer_class})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Add a model judge. Nothing is sent to it yet."""
        judge, is_new = add_judge(self.project, **validated(self.serializer_class, request.data))
        code = status.HTTP_201_CREATED if is_new else status.HTTP_200_OK
        return Response(self.serializer_class(judge).data, code)


class OneJudgeView(ProjectView):
    role = Role.ENGINEER

    def judge(self) -> Judge:
        return get_object_or_404(self.project.judges, pk=self.kwargs["pk"])


class EstimateView(OneJudgeView):
    @extend_schema(parameters=[serializers.RunChoices], responses={200: shape(Estimate)})
    def get(self, request: Request, **kwargs: Any) -> Response:
        """What a run would send, and about how many tokens that is."""
        return Response(estimate(self.judge(), **validated(serializers.RunChoices, request.query_params)))


class RunList(mixins.ListModelMixin, OneJudgeView):
    serializer_class = serializers.JudgeRunSerializer
    queryset = JudgeRun.objects.none()

    def get_queryset(self) -> QuerySet[JudgeRun]:
        return self.judge().runs.order_by("-pk")

    def get(self, request: Request, **kwargs: Any) -> Response:
        """A judge's runs and trials, newest first."""
        return self.list(request)

    @extend_schema(request=serializers.NewRun, responses={202: serializer_class})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Start a run or a trial. Follow or cancel it through its `job`."""
        run = start_run(self.judge(), **validated(serializers.NewRun, request.data), user=self.user)
        return Response(self.serializer_class(run).data, status.HTTP_202_ACCEPTED)


class ReplyList(mixins.ListModelMixin, OneJudgeView):
    serializer_class = serializers.ReplySerializer
    queryset = JudgeReply.objects.none()

    def get_queryset(self) -> QuerySet[JudgeReply]:
        return self.judge().replies.select_related("query").order_by("-pk")

    def get(self, request: Request, **kwargs: Any) -> Response:
        """Every reply of a judge, with its reason, newest first."""
        return self.list(request)
