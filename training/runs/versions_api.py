from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.web.api_views import ProjectView, validated
from training.models import ModelVersion, Promotion
from training.runs.promotion import decline, promote, promotion_log, roll_back
from training.runs.serializers import (
    ModelDetailSerializer,
    ModelSerializer,
    PromotionSerializer,
    ReasonSerializer,
)
from training.runs.versions import find_model, promoted_model, versions_of


class ModelView(ProjectView):
    role = Role.ENGINEER
    serializer_class = ModelSerializer
    queryset = ModelVersion.objects.none()

    def describe(self, versions: Any, **options: Any) -> Any:
        return self.serializer_class(
            versions, context={"promoted": promoted_model(self.project)}, **options
        ).data


class ModelList(ModelView):
    @extend_schema(responses=ModelSerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Models, newest first."""
        page = self.paginate_queryset(versions_of(self.project).select_related("run"))
        return self.get_paginated_response(self.describe(page, many=True))


class ModelDetail(ModelView):
    serializer_class = ModelDetailSerializer

    def get(self, request: Request, number: int, **kwargs: Any) -> Response:
        """A model with what cross-validation tried, its loss curves, and its features' importances."""
        return Response(self.describe(find_model(self.project, number)))


class ModelPromote(ModelView):
    @extend_schema(request=ReasonSerializer)
    def post(self, request: Request, number: int, **kwargs: Any) -> Response:
        """Make this the model that `rank/` uses."""
        version = find_model(self.project, number)
        promote(version, self.user, **validated(ReasonSerializer, request.data))
        return Response(self.describe(version))


class ModelDecline(ModelView):
    @extend_schema(request=None)
    def post(self, request: Request, number: int, **kwargs: Any) -> Response:
        """Say no to this model: it is no longer suggested, and never promoted automatically."""
        version = find_model(self.project, number)
        decline(version)
        return Response(self.describe(version))


class RollBack(ModelView):
    @extend_schema(request=ReasonSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Undo the newest promotion, and give the model that serves again.

        Each call undoes one more. With `expected`, a call that is sent twice undoes only one.
        """
        version = roll_back(self.project, self.user, **validated(ReasonSerializer, request.data))
        return Response(self.describe(version))


class PromotionList(mixins.ListModelMixin, ProjectView):
    role = Role.ENGINEER
    serializer_class = PromotionSerializer
    queryset = Promotion.objects.none()

    def get_queryset(self) -> QuerySet[Promotion]:
        return promotion_log(self.project)

    def get(self, request: Request, **kwargs: Any) -> Response:
        """The log of promotions and roll-backs, newest first."""
        return self.list(request)
