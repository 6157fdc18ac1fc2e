from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotations.data.feed import edition, read_after
from annotations.models import Judgment
from formats.choices import CHOICES
from projects.models import Role
from projects.web.api_views import ProjectView, validated
from projects.web.pagination import Pages


class CursorSerializer(serializers.Serializer):
    cursor = serializers.IntegerField(
        min_value=0, max_value=2**63 - 1, default=0, help_text="As the last answer gave it."
    )
    page_size = serializers.IntegerField(min_value=1, max_value=Pages.max_page_size, default=Pages.page_size)


class StoredJudgmentSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    query_id = serializers.CharField()
    query = serializers.CharField()
    split = serializers.CharField(help_text="train or test.")
    left = serializers.CharField(allow_null=True, help_text="A preference's doc_ids, as they were shown.")
    right = serializers.CharField(allow_null=True)
    doc_id = serializers.CharField(allow_null=True, help_text="The candidate that a grade is for.")
    choice = serializers.CharField(allow_null=True, help_text=f"One of {', '.join(CHOICES)}.")
    probability = serializers.FloatField(allow_null=True, help_text="That left beats right.")
    grade = serializers.FloatField(allow_null=True)
    annotator = serializers.CharField(allow_null=True)
    annotator_kind = serializers.CharField(help_text="person or model.")
    given_at = serializers.DateTimeField()
    seconds = serializers.FloatField(allow_null=True, help_text="The annotator's active time.")
    reason = serializers.CharField(
        help_text=f"Why it was asked: {', '.join(map(str, Judgment.Reason.labels))}."
    )
    steps = serializers.IntegerField(
        help_text="How many answers a preference was chosen from: 3, 5, or else 0."
    )
    instructions_version = serializers.IntegerField(allow_null=True)
    comment = serializers.CharField()


class JudgmentReadingSerializer(serializers.Serializer):
    results = StoredJudgmentSerializer(many=True)
    cursor = serializers.IntegerField(help_text="Keep it, and send it next time to get only what is new.")
    edition = serializers.CharField(help_text="When it changes, earlier rows have too: start again from 0.")
    next = serializers.URLField(allow_null=True, help_text="Null once there is no more for now.")


class JudgmentFeed(ProjectView):
    role = Role.ENGINEER
    pagination_class = None

    @extend_schema(parameters=[CursorSerializer], responses=JudgmentReadingSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Judgments with their history, in the order in which they were stored.

        Following the cursor gives each exactly once. It waits at an import that is still under way.
        """
        asked = validated(CursorSerializer, request.query_params)
        reading = read_after(self.project, asked["cursor"], asked["page_size"])
        following = replace_query_param(request.build_absolute_uri(), "cursor", reading.cursor)
        return Response(
            {
                "results": reading.judgments,
                "cursor": reading.cursor,
                "edition": edition(self.project),
                "next": following if reading.more else None,
            }
        )
