"""What a reader may choose about a held-out report. Pages and the API check it here."""

from rest_framework import serializers

from evaluation.choices import optional_text, sort_order
from evaluation.held_out.query_table import SORTS
from evaluation.held_out.relevance import Source, Status


class MetricChoices(serializers.Serializer):
    k = serializers.IntegerField(
        default=10, min_value=1, max_value=10_000, help_text="How many results count."
    )
    source = serializers.ChoiceField(  # type: ignore[assignment]
        Source.values,
        required=False,
        allow_blank=True,
        help_text="The source of relevance. By default, the one that covers more held-out queries.",
    )


class RankingChoices(MetricChoices):
    ranking = optional_text("A ranking's id or name. By default the newest model, or else the newest run.")


class ComparisonChoices(RankingChoices):
    against = optional_text("The ranking to compare with. By default the current ranking.")


class TrecChoices(RankingChoices):
    level = serializers.IntegerField(default=1, min_value=1, max_value=10, help_text="As trec_eval's -l.")
    split = serializers.ChoiceField(["test", "all"], default="test")


class QueryFilters(serializers.Serializer):
    search = optional_text("Part of a query's id or text.")
    tag = optional_text("Only queries with this tag.")
    status = serializers.ChoiceField([status.key for status in Status], required=False, allow_blank=True)
    sort = sort_order(SORTS)


class PoolChoices(serializers.Serializer):
    ranking = serializers.CharField(max_length=500, help_text="A ranking's id or name.")
    against = serializers.CharField(max_length=500, help_text="Another's.")
