"""Charts of figures with their intervals."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from projects.web.charts import Chart, Series

MOST_ROWS = 20


def with_intervals(
    name: str, x: Iterable[Any], rows: Sequence[Mapping[str, Any]], key: str, *, muted: bool = False
) -> Series:
    """A series of each row's `key`, with the interval that stands beside it."""
    low, high = ([row[f"{key}_ci"][end] for row in rows] for end in (0, 1))
    return Series(name, list(x), [row[key] for row in rows], low, high, muted)


def interval_chart(rows: Sequence[Mapping[str, Any]], label: str, key: str, axis: str) -> Chart | None:
    rows = [row for row in rows if row[key] is not None][:MOST_ROWS]
    series = with_intervals("", (row[label] for row in rows), rows, key)
    return (
        Chart("intervals", f"{axis} for each {label}, with its 95% interval", [series], axis)
        if rows
        else None
    )
