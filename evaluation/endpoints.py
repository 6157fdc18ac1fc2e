"""What every report's endpoint shares: its schema, its CSV form, and its answer while a worker computes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

from django.http import HttpResponse
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.response import Response

from annotations.report_cache import Freshness, Pending
from projects.models import Role
from projects.web.api_views import ProjectView, validated
from projects.web.tables import csv_table


class Queued(TypedDict):
    job: int
    message: str


class Page(TypedDict):
    count: int
    next: str | None
    previous: str | None
    freshness: Freshness


class FormatChoice(serializers.Serializer):
    format = serializers.ChoiceField(
        ["json", "csv"], default="json", help_text="`csv` downloads the main table."
    )


def shape(typed_dict: Any) -> dict[str, Any]:
    """The OpenAPI schema of a `TypedDict`."""
    return resolve_type_hint(typed_dict)


def documented(result: Any, *choices: type[serializers.Serializer], operation_id: str | None = None) -> Any:
    responses = {
        (200, "application/json"): OpenApiResponse(shape(result), "The figures."),
        (200, "text/csv"): OpenApiTypes.STR,
        202: OpenApiResponse(
            shape(Queued), "A worker is computing the figures. Ask again when `job` is done."
        ),
    }
    return extend_schema(operation_id=operation_id, parameters=[*choices, FormatChoice], responses=responses)


class ReportView(ProjectView):
    role = Role.ENGINEER
    download_name = "report"

    def chosen(self, choices: type[serializers.Serializer]) -> dict[str, Any]:
        return validated(choices, self.request.query_params)

    def answer(self, report: Any, table: Iterable[Mapping[str, Any]]) -> HttpResponse:
        return self._download(table) if self._wants_csv() else Response(report)

    def answer_page(self, rows: Sequence[Any], freshness: Freshness) -> HttpResponse:
        """A page of the rows, or as CSV all of them."""
        if self._wants_csv():
            return self._download(rows)
        response = self.get_paginated_response(self.paginate_queryset(rows))
        response.data["freshness"] = freshness
        return response

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Pending):
            message = "These figures are being computed. Ask again when the job is done."
            return Response(Queued(job=exc.job.pk, message=message), status=202, headers={"Retry-After": "2"})
        return super().handle_exception(exc)

    def _wants_csv(self) -> bool:
        return self.chosen(FormatChoice)["format"] == "csv"

    def _download(self, table: Iterable[Mapping[str, Any]]) -> HttpResponse:
        disposition = f'attachment; filename="{self.project.slug}-{self.download_name}.csv"'
        rows = [dict(_cells(row)) for row in table]
        columns = list({name: None for row in rows for name in row})
        lines = csv_table(columns, [[[row.get(name) for name in columns] for row in rows]])
        return HttpResponse(lines, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


def _cells(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested figures become columns, an interval two of them. Other lists are left to the JSON."""
    for name, value in row.items():
        if isinstance(value, Mapping):
            yield from _cells(value, prefix if name == "measures" else f"{prefix}{name}_")
        elif name.endswith("ci"):
            yield from zip((f"{prefix}{name[:-2]}low", f"{prefix}{name[:-2]}high"), value, strict=True)
        elif not isinstance(value, list):
            yield prefix + name, value
