"""How a request names a model."""

from rest_framework import serializers


def model_number_field(default: str) -> serializers.IntegerField:
    """`default` says in words which model is meant where none is named."""
    return serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=2**31 - 1,
        help_text=f"A model's number. By default, {default}.",
    )
