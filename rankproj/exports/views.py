"""Exports by API and by page."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.data.rankings import visible_rankings
from projects.access import MemberRequest, project_page
from projects.models import Project, Role
from projects.web.api_views import ProjectView
from rankproj.archives.storing import stored_archive
from rankproj.exports.catalogue import EXPORTS, MEDIA_TYPES, ExportOptionsSerializer, Stream, open_export
from training.runs.versions import promoted_model

NOTE_HEADER = "Tiebreak-Note"
GROUPS = {
    "Tables": ["judgments", "pairs", "grades", "queries", "candidates"],
    "For other tools": ["qrels", "quepid", "workbench", "letor", "lightgbm", "trl", "run"],
}


def download(stream: Stream) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, stream.filename)}
    if stream.notes:
        headers[NOTE_HEADER] = " ".join(stream.notes)
    return StreamingHttpResponse(stream.chunks, content_type=stream.media_type, headers=headers)


class ExportSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()
    formats = serializers.ListField(child=serializers.CharField())
    options = serializers.ListField(child=serializers.CharField())


class ExportList(ProjectView):
    role = Role.ENGINEER
    serializer_class = ExportSerializer

    @extend_schema(responses=ExportSerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """What can be exported, in which formats, and with which options."""
        page = self.paginate_queryset(list(EXPORTS.values()))
        return self.get_paginated_response(ExportSerializer(page, many=True).data)


class ExportDownload(ProjectView):
    role = Role.ENGINEER

    @extend_schema(
        parameters=[
            OpenApiParameter("name", location=OpenApiParameter.PATH, enum=list(EXPORTS)),
            ExportOptionsSerializer,
            OpenApiParameter(
                NOTE_HEADER,
                location=OpenApiParameter.HEADER,
                response=[200],
                description="What was left out, or why the export is empty.",
            ),
        ],
        responses={
            (200, media_type.partition(";")[0]): OpenApiTypes.OBJECT
            if suffix == "json"
            else OpenApiTypes.BINARY
            for suffix, media_type in MEDIA_TYPES.items()
        },
    )
    def get(self, request: Request, name: str, **kwargs: Any) -> StreamingHttpResponse:
        """Stream an export of the project as it is at this moment."""
        return download(open_export(self.project, name, request.query_params.dict()))


@project_page(Role.ENGINEER)
def exports(request: MemberRequest, project: Project) -> HttpResponse:
    context = {
        "groups": {title: [EXPORTS[name] for name in names] for title, names in GROUPS.items()},
        "rankings": visible_rankings(project).reverse(),
        "model": promoted_model(project),
        "archive": stored_archive(project),
        "archiving": project.jobs.filter(kind="archive").last(),
    }
    return render(request, "rankproj/exports.html", context)


@project_page(Role.ENGINEER)
def export(request: MemberRequest, project: Project, name: str) -> HttpResponse | StreamingHttpResponse:
    options = request.GET.dict()
    # One form holds every option, and each of its buttons uses some.
    wanted = {"format", *EXPORTS[name].options} if name in EXPORTS else set()
    stream = open_export(project, name, {key: options.get(key) for key in wanted})
    if stream.why_empty:
        # A browser would save the empty file, and show no header.
        stream.chunks.close()
        messages.warning(request, stream.why_empty)
        return redirect("exports", project.slug)
    return download(stream)
