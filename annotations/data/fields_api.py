from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.data.fields import CHANGEABLE, change_fields
from annotations.models import Field
from projects.models import Role
from projects.web.api_views import ProjectView, validated


class FieldSerializer(serializers.ModelSerializer):
    class Meta:
        model = Field
        fields = ["id", "name", *CHANGEABLE]
        read_only_fields = ["name"]
        extra_kwargs = {"position": {"min_value": 0, "max_value": 1_000_000}}


class FieldView(ProjectView):
    role = Role.ENGINEER
    write_role = Role.ADMIN
    serializer_class = FieldSerializer
    queryset = Field.objects.none()

    def get_queryset(self) -> QuerySet[Field]:
        return Field.objects.visible(self.project)


class FieldList(mixins.ListModelMixin, FieldView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The fields of documents and the imported features, in their order."""
        return self.list(request)


class FieldDetail(FieldView):
    def patch(self, request: Request, **kwargs: Any) -> Response:
        """Change a field's type or position, and whether it is shown or is a feature."""
        field = self.get_object()
        change_fields(self.project, {field: validated(FieldSerializer, request.data, partial=True)})
        return Response(FieldSerializer(field).data)
