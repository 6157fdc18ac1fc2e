"""What a reader may choose about a report. Pages and the API check it here."""

from rest_framework import serializers

from evaluation.held_out.query_table import SORTS
from evaluation.held_out.relevance import Source, Status
from projects.web.pagination import Pages

ANNOTATOR_SORTS = (
    "name",
    "answers",
    "median_seconds",
    "ties",
    "left",
    "gold",
    "agreement",
    "fidelity",
    "weight",
)


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=500, help_text=help_text)


def _either_way(names: tuple[str, ...]) -> serializers.ChoiceField:
    choices = [sign + name for name in names for sign in ("", "-")]
    return serializers.ChoiceField(
        choices, required=False, help_text="A leading minus sorts from high to low."
    )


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
    ranking = _text("A ranking's id or name. By default, the newest model's.")


class ComparisonChoices(RankingChoices):
    against = _text("The ranking to compare with. By default, the strongest baseline.")


class TrecChoices(RankingChoices):
    level = serializers.IntegerField(default=1, min_value=1, max_value=10, help_text="As trec_eval's -l.")
    split = serializers.ChoiceField(["test", "all"], default="test")


class PageChoices(serializers.Serializer):
    page = serializers.IntegerField(required=False, min_value=1)
    page_size = serializers.IntegerField(required=False, min_value=1, max_value=Pages.max_page_size)


class QueryFilters(serializers.Serializer):
    search = _text("Part of a query's id or text.")
    tag = _text("Only queries with this tag.")
    status = serializers.ChoiceField([status.key for status in Status], required=False, allow_blank=True)
    sort = _either_way(SORTS)


class AnnotatorFilters(serializers.Serializer):
    search = _text("Part of an annotator's name.")
    sort = _either_way(ANNOTATOR_SORTS)


class PoolChoices(serializers.Serializer):
    ranking = serializers.CharField(max_length=500, help_text="A ranking's id or name.")
    against = serializers.CharField(max_length=500, help_text="Another's.")
