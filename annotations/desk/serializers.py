"""What the judging API takes and gives."""

from datetime import UTC, datetime
from typing import Any

from rest_framework import serializers

from annotations.queue.leasing import Outlook
from formats.choices import CHOICES
from projects.models import Project

MOST_ASSIGNMENTS = 100
MOST_JUDGMENTS = 500
MOST_PAIRS = 10_000
LONGEST_COMMENT = 2000
DAY_MS = 24 * 3600 * 1000


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=2**63 - 1, **options)


class HtmlOptionSerializer(serializers.Serializer):
    html = serializers.BooleanField(default=False, help_text="Give candidates as safe HTML, not as fields.")


class AskSerializer(HtmlOptionSerializer):
    count = serializers.IntegerField(
        min_value=0, max_value=MOST_ASSIGNMENTS, default=1, help_text="0 only renews your lease."
    )
    have = serializers.ListField(
        child=id_field(),
        max_length=MOST_JUDGMENTS,
        required=False,
        help_text="Assignments that you still have, so that they are not sent again.",
    )
    instructions_version = serializers.IntegerField(
        required=False, help_text="The version that you have, so that it is not sent again."
    )


class ShownQuerySerializer(serializers.Serializer):
    id = serializers.CharField()
    text = serializers.CharField()

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because a serializer has a `context` attribute of its own.
        return {**super().get_fields(), "context": serializers.CharField()}


class ShownCandidateSerializer(serializers.Serializer):
    html = serializers.CharField(required=False)
    doc_id = serializers.CharField(required=False, help_text="Only where it has no shown field.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return {**super().get_fields(), "fields": serializers.DictField(required=False)}


class AssignmentSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    asking = serializers.ChoiceField(Project.Asking.choices)
    top_grade = serializers.IntegerField()
    to_grade = serializers.ListField(
        child=serializers.CharField(), help_text="When grading: left, right or both."
    )
    query = ShownQuerySerializer()
    left = ShownCandidateSerializer()
    right = ShownCandidateSerializer(allow_null=True, help_text="Null when grading a query's only candidate.")


class ShownInstructionsSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    text = serializers.CharField()
    html = serializers.CharField()


class LeaseSerializer(serializers.Serializer):
    assignments = AssignmentSerializer(many=True)
    outlook = serializers.ChoiceField(Outlook.choices, help_text="Why, if there are no assignments.")
    lapsed = serializers.ListField(
        child=serializers.IntegerField(), help_text="Those of `have` that you no longer hold."
    )
    lease_seconds = serializers.IntegerField(help_text="Each call for assignments or judgments renews it.")
    now = serializers.DateTimeField(help_text="The server's clock, to set `given_at` by.")
    instructions = ShownInstructionsSerializer(allow_null=True)


class GradesSerializer(serializers.Serializer):
    left = serializers.IntegerField(min_value=0, max_value=9, required=False)
    right = serializers.IntegerField(min_value=0, max_value=9, required=False)


class SubmissionSerializer(serializers.Serializer):
    assignment = id_field()
    key = serializers.UUIDField(help_text="New for each answer. Sending an answer again changes nothing.")
    choice = serializers.ChoiceField(CHOICES, required=False)
    grades = GradesSerializer(required=False)
    comment = serializers.CharField(max_length=LONGEST_COMMENT, allow_blank=True, required=False)
    active_ms = serializers.IntegerField(min_value=0, max_value=DAY_MS, allow_null=True, required=False)
    given_at = serializers.DateTimeField(
        required=False, default_timezone=UTC, help_text="By default, now. Your latest answer counts."
    )

    def validate_given_at(self, given_at: datetime) -> datetime:
        if given_at.year < 2000:
            raise serializers.ValidationError("This is too long ago to be true.")
        return given_at

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("choice" in attrs) == ("grades" in attrs):
            raise serializers.ValidationError("Give either a choice or grades.")
        return attrs


class ReceiptSerializer(serializers.Serializer):
    assignment = serializers.IntegerField()
    key = serializers.UUIDField()
    duplicate = serializers.BooleanField(help_text="It had been stored before.")


class ReceiptsSerializer(serializers.Serializer):
    judgments = ReceiptSerializer(many=True)
    outdated = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="Assignments whose content had changed. These answers are kept, but do not count.",
    )


class GivenAnswerSerializer(serializers.Serializer):
    choice = serializers.ChoiceField(CHOICES, allow_null=True)
    grades = GradesSerializer()
    comment = serializers.CharField()


class OwnAnswerSerializer(GivenAnswerSerializer):
    assignment = AssignmentSerializer()
    given_at = serializers.DateTimeField()
    corrected = GivenAnswerSerializer(many=True, help_text="The answers that it corrected, oldest first.")


class OwnAnswersSerializer(serializers.Serializer):
    results = OwnAnswerSerializer(many=True)


class NamedPairSerializer(serializers.Serializer):
    query_id = serializers.CharField(max_length=500, trim_whitespace=False)
    left = serializers.CharField(max_length=500, trim_whitespace=False, help_text="A doc_id.")
    right = serializers.CharField(
        max_length=500,
        trim_whitespace=False,
        allow_null=True,
        required=False,
        help_text="Leave it out to mean the grade of `left`.",
    )


class PairsSerializer(serializers.Serializer):
    pairs = serializers.ListField(child=NamedPairSerializer(), min_length=1, max_length=MOST_PAIRS)
    overlap = serializers.IntegerField(
        min_value=1, max_value=50, required=False, help_text="How many people, if not by the project's rule."
    )


class QueuedSerializer(serializers.Serializer):
    waiting = serializers.IntegerField(help_text="How many of them now wait for an annotator.")


class QueueProgressSerializer(serializers.Serializer):
    waiting = serializers.IntegerField(help_text="Planned and wanting another person; counted up to 100,000.")
    out = serializers.IntegerField(help_text="Held by annotators now.")
    annotators_at_work = serializers.IntegerField()
    unjudgeable = serializers.IntegerField(help_text="Retired, or with no answer so far but “can’t judge”.")
    retired = serializers.IntegerField(help_text="Three people could not judge these.")
