from typing import Any, TypedDict

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.choices import PageChoices
from evaluation.duels.choices import DuelChoices
from evaluation.duels.following import find_duel, stop
from evaluation.duels.model_views import ModelView, model_views
from evaluation.duels.report import DuelReport, DuelSummary, JudgedPair, judged_pairs, report_of, summary_of
from evaluation.duels.starting import start_duel
from evaluation.endpoints import FormatChoice, ReportView, shape
from projects.models import Role
from projects.web.api_views import ProjectView, validated


class DuelPage(TypedDict):
    count: int
    next: str | None
    previous: str | None
    results: list[DuelSummary]


class DuelPairs(TypedDict):
    pairs: list[JudgedPair]


class ModelViews(TypedDict):
    models: list[ModelView]


class DuelList(ProjectView):
    role = Role.ENGINEER

    @extend_schema(operation_id="duels_list", parameters=[PageChoices], responses={200: shape(DuelPage)})
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Duels, newest first."""
        duels = self.paginate_queryset(self.project.duels.order_by("-pk")) or []
        return self.get_paginated_response([summary_of(duel) for duel in duels])

    @extend_schema(request=DuelChoices, responses={200: shape(DuelReport), 201: shape(DuelReport)})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Start a duel, or get the one that these rankings already have. One that was stopped goes on.

        Its pairs come through `assignments/`, ahead of other work.
        """
        duel, is_new = start_duel(self.project, **validated(DuelChoices, request.data), user=self.user)
        return Response(report_of(duel), status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)


class DuelDetail(ProjectView):
    role = Role.ENGINEER

    @extend_schema(responses={200: shape(DuelReport)})
    def get(self, request: Request, pk: int, **kwargs: Any) -> Response:
        """Where a duel stands. Its interval and its outcome hold however often you ask."""
        return Response(report_of(find_duel(self.project, pk)))


class DuelStop(ProjectView):
    role = Role.ENGINEER

    @extend_schema(request=None, responses={200: shape(DuelReport)})
    def post(self, request: Request, pk: int, **kwargs: Any) -> Response:
        """Take a duel's pairs out of the queue, and keep its answers. One that has ended stays as it is."""
        return Response(report_of(stop(find_duel(self.project, pk))))


class DuelPairList(ReportView):
    download_name = "duel"

    @extend_schema(
        parameters=[FormatChoice],
        responses={(200, "application/json"): shape(DuelPairs), (200, "text/csv"): OpenApiTypes.STR},
    )
    def get(self, request: Request, pk: int, **kwargs: Any) -> HttpResponse:
        """A duel's answered pairs, in the order that they were drawn."""
        pairs = judged_pairs(find_duel(self.project, pk))
        return self.answer(DuelPairs(pairs=pairs), pairs)


class DuelModelList(ProjectView):
    role = Role.ENGINEER

    @extend_schema(responses={200: shape(ModelViews)})
    def get(self, request: Request, pk: int, **kwargs: Any) -> Response:
        """What model judges say about a duel's pairs. It has no part in the outcome."""
        return Response(ModelViews(models=model_views(find_duel(self.project, pk))))
