"""Searching, sorting and paging the table of any report."""

from rest_framework import serializers

from projects.web.pagination import Pages


def optional_text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=500, help_text=help_text)


def sort_order(names: tuple[str, ...]) -> serializers.ChoiceField:
    choices = [sign + name for name in names for sign in ("", "-")]
    return serializers.ChoiceField(
        choices, required=False, help_text="A leading minus sorts from high to low."
    )


class PageChoices(serializers.Serializer):
    page = serializers.IntegerField(required=False, min_value=1)
    page_size = serializers.IntegerField(required=False, min_value=1, max_value=Pages.max_page_size)
