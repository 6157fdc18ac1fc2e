from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.desk.serializers import NamedPairSerializer
from annotations.models import Annotator, Gold, Ruling
from annotations.queue.named_pairs import named_pairs
from annotations.review.disputes import current_tallies, with_candidates
from annotations.review.exclusion import set_standing
from annotations.review.verdicts import Verdict, give_verdict, remove_verdict, visible_verdicts
from formats.choices import VOTES
from projects.models import Role
from projects.web.api_views import ProjectView, validated


class NewVerdictSerializer(NamedPairSerializer):
    choice = serializers.ChoiceField(list(VOTES), required=False, help_text="For a pair.")
    grade = serializers.IntegerField(min_value=0, max_value=9, required=False, help_text="For `left` alone.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        needed, other = ("choice", "grade") if attrs.get("right") else ("grade", "choice")
        if needed not in attrs or other in attrs:
            raise serializers.ValidationError("Give `right` and a `choice`, or else only a `grade`.")
        return attrs


class ReviewedSerializer(serializers.Serializer):
    query_id = serializers.CharField(source="left.query.query_id")
    left = serializers.CharField(source="left.doc_id")
    right = serializers.CharField(source="right.doc_id", allow_null=True, help_text="Null for a grade.")


class VerdictSerializer(ReviewedSerializer):
    id = serializers.IntegerField()
    query_id = serializers.CharField(source="query.query_id")
    value = serializers.FloatField(help_text="The probability that left beats right, or the grade.")
    created_by = serializers.CharField(source="created_by.username", allow_null=True)
    created_at = serializers.DateTimeField()


class DisputeSerializer(ReviewedSerializer):
    answers = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        help_text="Each answer that was given (a vote for left, or a grade), and how many gave it.",
    )


class StandingSerializer(serializers.ModelSerializer):
    member = serializers.CharField(source="user.username", read_only=True, allow_null=True)

    class Meta:
        model = Annotator
        fields = ["id", "name", "imported_name", "member", "excluded", "is_model"]
        read_only_fields = ["name", "imported_name"]


class VerdictView(ProjectView):
    kind: type[Verdict]
    serializer_class = VerdictSerializer
    queryset = Gold.objects.none()

    def get_queryset(self) -> QuerySet[Verdict]:
        return visible_verdicts(self.project, self.kind)


class VerdictList(mixins.ListModelMixin, VerdictView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        return self.list(request)

    @extend_schema(request=NewVerdictSerializer, responses={201: VerdictSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        asked = validated(NewVerdictSerializer, request.data)
        value = VOTES[asked["choice"]] if "choice" in asked else asked["grade"]
        verdict = give_verdict(
            self.project, self.kind, named_pairs(self.project, [asked])[0], value, self.user
        )
        return Response(VerdictSerializer(verdict).data, status.HTTP_201_CREATED)


class VerdictDetail(VerdictView):
    def delete(self, request: Request, **kwargs: Any) -> Response:
        remove_verdict(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema_view(
    get=extend_schema(description="Gold, newest first."),
    post=extend_schema(
        description="Set a known answer, to be mixed into everyone's pairs and to score them."
    ),
)
class GoldList(VerdictList):
    kind = Gold


class GoldDetail(VerdictDetail):
    """Stop using a pair as gold."""

    kind = Gold


@extend_schema_view(
    get=extend_schema(description="Rulings, newest first."),
    post=extend_schema(
        description="Rule on a pair or a grade. The ruling overrides the votes, which are kept."
    ),
)
class RulingList(VerdictList):
    kind = Ruling


class RulingDetail(VerdictDetail):
    """Remove a ruling, so that the votes count again."""

    kind = Ruling


class DisputeList(ProjectView):
    serializer_class = DisputeSerializer

    @extend_schema(responses=DisputeSerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The 500 most disputed pairs and grades that have no ruling.

        In a large project a worker keeps the list. `Retry-After` says that a newer one is being made.
        """
        tallies = current_tallies(self.project)
        rows = with_candidates(self.project, list(self.paginate_queryset(tallies.disputed) or []))
        response = self.get_paginated_response(DisputeSerializer(rows, many=True).data)
        if tallies.job:
            response["Retry-After"] = "5"
        return response


class StandingView(ProjectView):
    role = Role.ENGINEER
    write_role = Role.ADMIN
    serializer_class = StandingSerializer
    queryset = Annotator.objects.none()

    def get_queryset(self) -> QuerySet[Annotator]:
        return Annotator.objects.visible(self.project).select_related("user").order_by("name")


class AnnotatorList(mixins.ListModelMixin, StandingView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Everyone who has judged, here or in an imported file."""
        return self.list(request)


class AnnotatorDetail(StandingView):
    def patch(self, request: Request, **kwargs: Any) -> Response:
        """Exclude an annotator from later pair sets and reports, or undo that; or mark them as a model."""
        annotator = self.get_object()
        set_standing(annotator, **validated(StandingSerializer, request.data, partial=True))
        return Response(StandingSerializer(annotator).data)
