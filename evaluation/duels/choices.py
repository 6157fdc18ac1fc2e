"""What a duel may be started with. The page, the API and the command check it here."""

import math

from rest_framework import serializers

from evaluation.choices import optional_text
from evaluation.duels.starting import DEFAULT_DEPTH
from rankmath.duels.standing import DEFAULT_MARGIN

MOST_DEPTH = 100


class DuelChoices(serializers.Serializer):
    ranking = serializers.CharField(max_length=500, help_text="A ranking's name.")
    against = optional_text("Another's. By default, the current ranking.")
    depth = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=MOST_DEPTH,
        help_text=f"How many of each ranking's top results are compared. By default {DEFAULT_DEPTH}.",
    )
    margin = serializers.FloatField(
        required=False,
        min_value=0,
        max_value=0.5,
        help_text=f"A lead smaller than this is called the same. By default {DEFAULT_MARGIN}.",
    )

    def validate_margin(self, margin: float) -> float:
        if math.isnan(margin):
            raise serializers.ValidationError("A valid number is required.")
        return margin
