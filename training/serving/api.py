from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from formats import limits
from projects.models import Role
from projects.web.api_views import ProjectView, validated
from projects.web.json import to_json
from training.runs.model_numbers import model_number_field
from training.serving.candidates import read_candidates
from training.serving.downloads import download_response
from training.serving.exports import FORMATS
from training.serving.ranking import rank
from training.serving.served import model_for_request

_NUMBER = {"type": "number", "nullable": True}
_TEXT = {"type": "string"}
_DOC_ID = {"oneOf": [{**_TEXT, "minLength": 1, "maxLength": limits.ID_CHARACTERS}, {"type": "integer"}]}
_CANDIDATE = {
    "type": "object",
    "required": ["doc_id"],
    "additionalProperties": False,
    "properties": {
        "doc_id": _DOC_ID,
        "features": {
            "description": "By name, or a list in the model's order. Null is a missing value.",
            "nullable": True,
            "oneOf": [
                {"type": "object", "nullable": True, "additionalProperties": _NUMBER},
                {"type": "array", "items": _NUMBER},
            ],
        },
        "fields": {
            "description": "The whole document. Without it, a stored one of this id is used.",
            "type": "object",
            "nullable": True,
            "additionalProperties": {"anyOf": [_TEXT, _NUMBER, {"type": "array", "items": _TEXT}]},
        },
    },
}


@extend_schema_field(
    {
        "type": "array",
        "minItems": 1,
        "maxItems": limits.CANDIDATES_A_QUERY,
        "items": {"anyOf": [_CANDIDATE, _DOC_ID]},
    }
)
class CandidatesField(serializers.Field):
    """Passes the list on to `read_candidates`, whose errors name their own place."""

    def to_internal_value(self, data: Any) -> Any:
        return data


class RankSerializer(serializers.Serializer):
    query_id = serializers.CharField(required=False, max_length=500, help_text="A stored query.")
    query = serializers.CharField(
        required=False,
        allow_blank=True,
        trim_whitespace=False,
        max_length=limits.QUERY_CHARACTERS,
        help_text="The query's text, for a model that matches text.",
    )
    candidates = CandidatesField(required=False, help_text="By default, all of the stored query's.")
    model = model_number_field("the promoted one")
    explain = serializers.BooleanField(
        default=False, help_text="Also give each feature's part in each score."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A misspelt "model" would otherwise be answered by the promoted model.
        if unknown := self.initial_data.keys() - self.fields.keys():
            raise serializers.ValidationError({min(unknown): f"Unknown. Use {', '.join(self.fields)}."})
        if "candidates" in attrs:
            return attrs | {"candidates": read_candidates(attrs["candidates"])}
        if "query_id" not in attrs:
            raise serializers.ValidationError("Send candidates, or the query_id of a stored query.")
        return attrs


class ContributionSerializer(serializers.Serializer):
    name = serializers.CharField()
    value = serializers.FloatField(allow_null=True)
    contribution = serializers.FloatField()


class ExplanationSerializer(serializers.Serializer):
    base = serializers.FloatField(help_text="The score less all contributions.")
    features = ContributionSerializer(many=True, help_text="The largest contribution first.")


class RankedCandidateSerializer(serializers.Serializer):
    doc_id = serializers.CharField()
    rank = serializers.IntegerField()
    score = serializers.FloatField(
        help_text="The gap between two scores is the log-odds that the higher is better."
    )
    explanation = ExplanationSerializer(required=False)


class RankedSerializer(serializers.Serializer):
    model = serializers.IntegerField()
    results = RankedCandidateSerializer(many=True)
    missing_features = serializers.ListField(
        child=serializers.CharField(), help_text="The model's features that no candidate had."
    )


_EXAMPLES = {
    "Stored candidates": {"query_id": "q1", "explain": True},
    "New candidates with features": {
        "candidates": [{"doc_id": "a", "features": {"f1": 7.5}}, {"doc_id": "b", "features": {"f1": 2.25}}]
    },
    "New candidates with text": {
        "query": "oak desk",
        "candidates": [{"doc_id": "a", "fields": {"title": "Oak desk"}}],
    },
}


class Rank(ProjectView):
    role = Role.ENGINEER

    @extend_schema(
        request=RankSerializer,
        responses=RankedSerializer,
        examples=[OpenApiExample(name, body, request_only=True) for name, body in _EXAMPLES.items()],
    )
    def post(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Order one query's candidates, stored or new, best first. Nothing that is sent is kept."""
        asked = validated(RankSerializer, request.data)
        model = model_for_request(self.project, asked.pop("model", None))
        answer = to_json(rank(self.project, model, **asked))
        # The framework's requests, serializers and responses are cycles. Whatever they hold piles up until
        # a full garbage collection, which then stalls some later request.
        request.data.clear()
        asked.clear()
        return HttpResponse(answer, content_type="application/json")


class ModelDownload(ProjectView):
    role = Role.ENGINEER

    @extend_schema(
        parameters=[OpenApiParameter("format_name", str, "path", enum=list(FORMATS))],
        responses={
            (200, "application/json"): OpenApiTypes.OBJECT,
            (200, "application/octet-stream"): OpenApiTypes.BINARY,
        },
    )
    def get(self, request: Request, number: int, format_name: str, **kwargs: Any) -> HttpResponse:
        """A model as a file. One that would rank differently in that engine is refused, with the reason."""
        return download_response(self.project, number, format_name)
