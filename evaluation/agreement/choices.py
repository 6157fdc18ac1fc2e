"""What a reader may choose about the table of annotators."""

from rest_framework import serializers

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
