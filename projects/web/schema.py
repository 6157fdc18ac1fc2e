from typing import Any

from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers


class ErrorDetailSerializer(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()
    remedies = serializers.ListField(
        child=serializers.DictField(), required=False, help_text="For rows to import, as an import has them."
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because a serializer has a `fields` attribute of its own.
        problems = serializers.ListField(child=serializers.CharField())
        return {**super().get_fields(), "fields": serializers.DictField(child=problems)}


class ErrorSerializer(serializers.Serializer):
    error = ErrorDetailSerializer()


class Schema(AutoSchema):
    """Adds the error shape, and the role that is needed, to every operation."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation is None:
            return None
        error = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer(), "response").ref}}
        operation["responses"]["4XX"] = {"description": "What was wrong.", "content": error}
        if role_for := getattr(self.view, "role_for", None):
            needs = f"Needs the {role_for(self.method)} role."
            operation["description"] = f"{operation.get('description', '')}\n\n{needs}".strip()
        return operation
