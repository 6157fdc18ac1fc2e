from typing import Any

import numpy as np
from django import template

from training.reports.reasons import Reason

register = template.Library()


@register.inclusion_tag("training/reports/reasons.html")
def reason_bars(reasons: list[Reason], other: str, scale: float = 0) -> dict[str, Any]:
    """A bar for each reason, from a middle line. `other` names what the values are set beside.

    An effect of `scale` fills its half. By default that is the largest of these.
    """
    scale = scale or largest_effect(reasons)
    bars = []
    for reason in reasons:
        width = 50 * abs(reason["effect"]) / scale
        start = 50 if reason["effect"] > 0 else 50 - width
        bars.append({**reason, "start": f"{start:.1f}%", "width": f"{width:.1f}%"})
    return {"bars": bars, "other": other}


def largest_effect(reasons: list[Reason]) -> float:
    return max((abs(reason["effect"]) for reason in reasons), default=0)


@register.filter
def scale_of(results: list[dict[str, Any]]) -> float:
    """One scale for a whole list, so that its candidates' bars can be compared."""
    return largest_effect([reason for result in results for reason in result["reasons"]])


@register.filter
def feature_value(value: float | None) -> str:
    if value is None:
        return "missing"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


@register.filter
def page_of(position: int, per_page: int) -> int:
    return (position - 1) // per_page + 1
