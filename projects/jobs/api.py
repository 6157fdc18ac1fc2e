from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.jobs.runner import cancel
from projects.models import Job, Role
from projects.web.api_views import ProjectView


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "status",
            "progress",
            "message",
            "error",
            "result",
            "created_at",
            "finished_at",
        ]
        read_only_fields = fields


class JobView(ProjectView):
    role = Role.ENGINEER
    serializer_class = JobSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        return self.project.jobs.order_by("-pk")

    def chain_response(self, job: Job) -> Response:
        return Response({**JobSerializer(job.current_step()).data, "id": job.pk, "kind": job.kind})


class JobList(mixins.ListModelMixin, JobView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Background jobs and their steps, newest first."""
        return self.list(request)


class JobDetail(JobView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """How far a job has come. It is `done` only when all of its steps are."""
        return self.chain_response(self.get_object())


class JobCancel(JobView):
    @extend_schema(request=None)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Cancel a job and its remaining steps."""
        job = self.get_object()
        cancel(job)
        return self.chain_response(job)
