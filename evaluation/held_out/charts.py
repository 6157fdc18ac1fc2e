"""The held-out reports' charts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evaluation.charts import MOST_ROWS, with_intervals
from evaluation.held_out.report_types import CalibrationStep
from evaluation.held_out.scoreboard import Scoreboard
from projects.web.charts import Chart, Series


def rankings_chart(first: Mapping[str, Any], others: Sequence[Mapping[str, Any]], metric: str) -> Chart:
    series = [
        with_intervals("", (row["name"] for row in rows), rows, "ndcg", muted=muted)
        for rows, muted in (([first], False), (others[:MOST_ROWS], True))
    ]
    return Chart("intervals", f"{metric} of each ranking, with its 95% interval", series, x_label=metric)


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
