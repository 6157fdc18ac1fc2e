from typing import Any

from django.db.models import Count, Sum
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from connectors.judges.plans import TRIAL_SIZE, WINDOW
from connectors.models import Judge, JudgeReply, JudgeRun
from evaluation.agreement.audits import DEFAULT_SAMPLE, LARGEST_SAMPLE


class JudgeSerializer(serializers.ModelSerializer):
    name = serializers.CharField(max_length=100, help_text="Its answers are stored under this name.")
    task = serializers.ChoiceField(Judge.Task.choices, default=Judge.Task.PAIRS.value)

    class Meta:
        model = Judge
        fields = ["id", "name", "server", "model", "task", "created_at"]
        extra_kwargs = {
            "server": {"help_text": "A `chat` server that the admin allows."},
            "model": {"help_text": "The model's name at that server."},
        }


class RunChoices(serializers.Serializer):
    count = serializers.IntegerField(
        min_value=1,
        max_value=200_000,
        default=1000,
        help_text="How many pairs or grades it should have in all. Lists are ordered for every query.",
    )
    depth = serializers.IntegerField(
        min_value=2,
        max_value=1000,
        default=WINDOW,
        help_text="For lists: how many of the current ranking's top results to order. With none, all.",
    )
    max_tokens = serializers.IntegerField(
        min_value=1, max_value=10**10, default=2_000_000, help_text="The run stops at this many tokens."
    )
    audit = serializers.IntegerField(
        min_value=0,
        max_value=LARGEST_SAMPLE,
        default=DEFAULT_SAMPLE,
        help_text="The size of the random sample that people check afterwards.",
    )
    duel = serializers.IntegerField(
        min_value=1,
        max_value=2**31,
        default=None,
        allow_null=True,
        help_text="Judge this duel's pairs, for a view that is never its verdict.",
    )


class NewRun(RunChoices):
    trial = serializers.BooleanField(
        default=False, help_text=f"Ask about {TRIAL_SIZE} to see the reasons, and record no judgment."
    )


class ReplySerializer(serializers.ModelSerializer):
    query_id = serializers.CharField(source="query.query_id")
    answer = serializers.JSONField(
        allow_null=True,
        help_text="A vote for the first of `doc_ids`, a grade, or their positions with the best first. "
        "Null is “can't judge”.",
    )

    class Meta:
        model = JudgeReply
        fields = ["id", "query_id", "doc_ids", "answer", "reason", "model", "prompt_version", "tokens"]


class JudgeRunSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text=", ".join(JudgeRun.Status.values))
    paid = serializers.SerializerMethodField(help_text="The `replies` and `tokens` that this run paid for.")
    replies = serializers.SerializerMethodField(help_text="For a trial, each reply with its reason.")

    class Meta:
        model = JudgeRun
        fields = [
            *("id", "judge", "job", "trial", "options", "prompt_version"),
            *("status", "message", "paid", "replies", "created_at"),
        ]

    def get_paid(self, run: JudgeRun) -> dict[str, int]:
        return run.replies.aggregate(replies=Count("pk"), tokens=Sum("tokens", default=0))

    @extend_schema_field(ReplySerializer(many=True))
    def get_replies(self, run: JudgeRun) -> Any:
        return ReplySerializer(run.trial_replies(), many=True).data
