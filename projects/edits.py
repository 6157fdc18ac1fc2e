"""Edits from a page or a program that may be out of date. The sender says what they saw, as `expected`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.http import HttpRequest

from projects.errors import Refusal

Values = Mapping[str, Any]


class Outdated(Refusal):
    def __init__(self, name: str) -> None:
        message = f"{name} has changed since you saw it, so nothing was done."
        super().__init__(message, code="outdated", status=409)
        self.name = name


def require_unchanged(name: str, seen: Any, current: Any) -> None:
    if seen != current:
        raise Outdated(name)


def intended_changes(wanted: Values, expected: Values, current: Values) -> dict[str, Any]:
    """The values to write, given those that the sender saw, which need not be all.

    What the sender left as they saw it is not written, so it undoes nobody's change. Neither is what already
    holds, so a repeat is harmless. A change to something that someone else has changed is refused.
    """
    changes = {}
    for name, value in wanted.items():
        seen = expected.get(name, current[name])
        if value not in (seen, current[name]):
            require_unchanged(name, seen, current[name])
            changes[name] = value
    return changes


def expected_by_page(request: HttpRequest) -> dict[str, Any]:
    """A form carries the values that it was drawn with as JSON, in the hidden input `expected`."""
    with suppress(ValueError, RecursionError):
        if isinstance(expected := json.loads(request.POST.get("expected", "{}")), dict):
            return expected
    raise Refusal("This form is damaged, so nothing was done. Open the page again.")
