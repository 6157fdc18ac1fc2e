from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, parsers, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.importing.judging_again import judge_again
from annotations.importing.serializers import (
    ImportDetailSerializer,
    ImportFilesSerializer,
    ImportRowsSerializer,
    ImportSerializer,
)
from annotations.importing.starting import start_import
from annotations.importing.uploads import check_size
from annotations.importing.withdrawing import start_withdrawal
from annotations.models import Import
from projects.models import Role
from projects.web.api_views import ProjectView, validated
from projects.web.json import Parser


class ImportView(ProjectView):
    role = Role.ENGINEER
    serializer_class: type[serializers.BaseSerializer] = ImportDetailSerializer
    queryset = Import.objects.none()

    def get_queryset(self) -> QuerySet[Import]:
        return self.project.imports.order_by("-pk")


class ImportList(mixins.ListModelMixin, ImportView):
    serializer_class = ImportSerializer
    parser_classes = [Parser, parsers.MultiPartParser]

    def get_queryset(self) -> QuerySet[Import]:
        return super().get_queryset().defer("tables", "ledger")

    def get(self, request: Request, **kwargs: Any) -> Response:
        """Imports, newest first."""
        return self.list(request)

    @extend_schema(
        request={"application/json": ImportRowsSerializer, "multipart/form-data": ImportFilesSerializer},
        responses={202: ImportDetailSerializer},
    )
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Import files, or the rows of one table, in the background. Poll until it is not `staging`."""
        check_size(request.META.get("CONTENT_LENGTH"))
        if request.content_type.startswith("multipart/"):
            asked = validated(ImportFilesSerializer, request.data)
            files, key, all_new = asked["file"], None, False
        else:
            from annotations.importing.inline_rows import check_rows  # Its polars would slow the start.

            asked = validated(ImportRowsSerializer, request.data)
            files = [check_rows(self.project, asked["rows"], asked["mapping"])]
            key = None if asked["dry_run"] else asked.get("key")
            all_new = "key" in asked or len(asked["rows"]) == 1
        how = {"dry_run": asked["dry_run"], "user": self.user, "key": key, "all_new": all_new}
        source = start_import(self.project, files, asked["mapping"], **how)
        return Response(ImportDetailSerializer(source).data, status=status.HTTP_202_ACCEPTED)


class ImportDetail(mixins.RetrieveModelMixin, ImportView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """An import, with what each file and column was taken for."""
        return self.retrieve(request)


class ImportWithdraw(ImportView):
    @extend_schema(request=None, responses={202: ImportDetailSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Withdraw an import in the background. Judgments that people gave its candidates are kept."""
        source = self.get_object()
        start_withdrawal(source, self.user)
        return Response(ImportDetailSerializer(source).data, status=status.HTTP_202_ACCEPTED)


class ImportJudgeAgain(ImportView):
    @extend_schema(
        request=None, responses=inline_serializer("JudgedAgain", {"queued": serializers.IntegerField()})
    )
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Queue again what people had judged before this import changed it."""
        return Response({"queued": judge_again(self.get_object())})
