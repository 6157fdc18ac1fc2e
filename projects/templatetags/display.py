"""Tags and filters that every template has, with no `load`."""

import math
from typing import Any

from django import template
from django.urls import reverse

from projects.models import Role

register = template.Library()

UNDEFINED = "–"
SECTIONS = [
    ("overview", "Overview", Role.ENGINEER),
    ("desk", "Judge", Role.ANNOTATOR),
    ("data", "Data", Role.ENGINEER),
    ("training", "Training", Role.ENGINEER),
    ("duels", "Duels", Role.ENGINEER),
    ("evaluation", "Evaluation", Role.ENGINEER),
    ("agreement", "Agreement", Role.ENGINEER),
    ("review", "Review", Role.ADMIN),
    ("team", "Team", Role.ADMIN),
    ("settings", "Settings", Role.ADMIN),
]


def _formatted(value: Any, spec: str) -> str:
    if value is None or value == "" or math.isnan(value):
        return UNDEFINED
    return format(value, spec).replace("-", "−")


@register.filter
def figure(value: Any, digits: int = 3) -> str:
    return _formatted(value, f"z,.{digits}f")


@register.filter
def signed(value: Any, digits: int = 3) -> str:
    return _formatted(value, f"+z,.{digits}f")


@register.filter
def percent(value: Any, digits: int = 0) -> str:
    return _formatted(value, f"z.{digits}%")


@register.filter
def interval(bounds: Any, digits: int = 3) -> str:
    if not bounds or figure(bounds[0]) == UNDEFINED:
        return UNDEFINED
    return f"{figure(bounds[0], digits)} to {figure(bounds[1], digits)}"


@register.inclusion_tag("projects/sections.html", takes_context=True)
def project_sections(context: template.Context, current: str = "") -> dict[str, Any]:
    request = context["request"]
    sections = [
        {"url": reverse(name, args=[request.project.slug]), "title": title, "current": name == current}
        for name, title, role in SECTIONS
        if request.role.includes(role)
    ]
    return {"sections": sections if len(sections) > 1 else []}
