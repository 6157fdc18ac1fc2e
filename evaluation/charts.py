"""The reports' charts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from evaluation.held_out.scoreboard import Scoreboard
from evaluation.report_types import CalibrationStep
from projects.web.charts import Chart, Series

MOST_ROWS = 20


def with_intervals(
    name: str, x: Iterable[Any], rows: Sequence[Mapping[str, Any]], key: str, *, muted: bool = False
) -> Series:
    """A series of each row's `key`, with the interval that stands beside it."""
    low, high = ([row[f"{key}_ci"][end] for row in rows] for end in (0, 1))
    return Series(name, list(x), [row[key] for row in rows], low, high, muted)


def rankings_chart(first: Mapping[str, Any], others: Sequence[Mapping[str, Any]], metric: str) -> Chart:
    series = [
        with_intervals("", (row["name"] for row in rows), rows, "ndcg", muted=muted)
        for rows, muted in (([first], False), (others[:MOST_ROWS], True))
    ]
    return Chart("intervals", f"{metric} of each ranking, with its 95% interval", series, x_label=metric)


def interval_chart(rows: Sequence[Mapping[str, Any]], label: str, key: str, axis: str) -> Chart | None:
    rows = [row for row in rows if row[key] is not None][:MOST_ROWS]
    series = with_intervals("", (row[label] for row in rows), rows, key)
    return (
        Chart("intervals", f"{axis} for each {label}, with its 95% interval", [series], axis)
        if rows
        else None
    )


def spread_chart(values: np.ndarray, axis: str, bounds: tuple[float, float] | None = None) -> Chart | None:
    """A histogram of per-query figures. Without `bounds` it is centred on zero."""
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    reach = max(np.abs(values).max(), 0.01) * 1.05
    counts, edges = np.histogram(values, *((20, bounds) if bounds else (21, (-reach, reach))))
    series = Series("", (edges[1:] + edges[:-1]) / 2, counts)
    return Chart("columns", f"{axis}: how many queries have each value", [series], axis, "Queries")


def difference_chart(board: Scoreboard) -> Chart | None:
    return spread_chart(board.ndcg(board.ranking) - board.ndcg(board.against), "Difference in NDCG")


def calibration_chart(steps: list[CalibrationStep]) -> Chart | None:
    if not steps:
        return None
    rows = [{"y": step["observed"]["mean"], "y_ci": step["observed"]["ci"]} for step in steps]
    series = [
        with_intervals("Observed", (step["predicted"] for step in steps), rows, "y"),
        Series("Perfectly calibrated", [0.5, 1], [0.5, 1], muted=True),
    ]
    description = "How often the higher-scored side won, against how often the ranking said it would"
    return Chart(
        "line", description, series, "Predicted chance that the higher score wins", "Share of votes won"
    )
