"""The figures that all reports hold. The API's schema is made from these types. None stands for undefined."""

import math
from typing import TypedDict

from rankmath.intervals import Estimate

Number = float | None
Interval = list[Number]


class Figure(TypedDict):
    """A mean with its 95% interval over queries."""

    mean: Number
    ci: Interval
    queries: int


def number(value: float) -> Number:
    return float(value) if math.isfinite(value) else None


def bounds(low: float, high: float) -> Interval:
    return [number(low), number(high)]


def figure(estimate: Estimate) -> Figure:
    return Figure(mean=number(estimate.mean), ci=bounds(estimate.low, estimate.high), queries=estimate.n)
