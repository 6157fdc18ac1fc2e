from typing import Any, cast

from django.contrib.auth.models import User
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, parsers, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from projects.jobs import cancel
from projects.jobs.api import JobSerializer
from projects.models import Project
from projects.web.api_views import ProjectView, validated
from rankproj.archives.starting import require_right_to_unarchive, start_unarchiving, unarchive_jobs
from rankproj.archives.storing import newest_archive, start_archive


def archive_response(project: Project) -> FileResponse:
    path, name = newest_archive(project)
    return FileResponse(path.open("rb"), as_attachment=True, filename=name, content_type="application/zip")


class ProjectArchive(ProjectView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, **kwargs: Any) -> FileResponse:
        """Download the newest archive that has been made."""
        return archive_response(self.project)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Make an archive of the whole project in the background. Download it once the job is `done`."""
        job = start_archive(self.project, self.user)
        return Response(JobSerializer(job).data, status=status.HTTP_202_ACCEPTED)


class ArchiveUploadSerializer(serializers.Serializer):
    file = serializers.FileField()
    slug = serializers.SlugField(max_length=64, required=False, help_text="By default the one that it had.")


class UnarchivingView(generics.GenericAPIView):
    serializer_class = JobSerializer
    queryset = unarchive_jobs()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require_right_to_unarchive(cast(User, request.user))


class UnarchivingList(UnarchivingView):
    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=ArchiveUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Import an archive as a new project, in the background. For the server's admin alone."""
        asked = validated(ArchiveUploadSerializer, request.data)
        job = start_unarchiving(asked["file"], asked.get("slug", ""), cast(User, request.user))
        return Response(JobSerializer(job).data, status=status.HTTP_202_ACCEPTED)


class UnarchivingDetail(UnarchivingView):
    def get(self, request: Request, pk: int) -> Response:
        """How far an archive's import has come. Once `done`, its `result` has the `project` and `notes`."""
        return Response(JobSerializer(self.get_object()).data)


class UnarchivingCancel(UnarchivingView):
    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """Cancel an archive's import. Nothing of it is kept."""
        cancel(self.get_object())
        return Response(JobSerializer(self.get_object()).data)
