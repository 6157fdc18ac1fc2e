"""What a reader may choose about the table of annotators, and about an audit."""

from rest_framework import serializers

from evaluation.agreement.audits import DEFAULT_SAMPLE, LARGEST_SAMPLE
from evaluation.choices import optional_text, sort_order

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


class AnnotatorFilters(serializers.Serializer):
    search = optional_text("Part of an annotator's name.")
    sort = sort_order(ANNOTATOR_SORTS)


class AuditChoices(serializers.Serializer):
    judge = serializers.CharField(trim_whitespace=False, help_text="A model judge's name.")
    sample = serializers.IntegerField(
        min_value=1,
        max_value=LARGEST_SAMPLE,
        default=DEFAULT_SAMPLE,
        help_text="The size that its random sample should reach. Half as many doubtful pairs are asked too.",
    )
