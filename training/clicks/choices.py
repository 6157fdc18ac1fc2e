"""What a user may choose about work on clicks."""

from rest_framework import serializers

USUAL_PAIRS, MOST_PAIRS = 50, 5000
USUAL_QUERIES, MOST_QUERIES = 500, 50_000


class AskChoices(serializers.Serializer):
    pairs = serializers.IntegerField(
        min_value=1,
        max_value=MOST_PAIRS,
        default=USUAL_PAIRS,
        help_text="How many should wait for annotators.",
    )


class TrafficChoices(serializers.Serializer):
    queries = serializers.IntegerField(
        min_value=1, max_value=MOST_QUERIES, default=USUAL_QUERIES, help_text="The size of the sample."
    )
