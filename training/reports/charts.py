from collections.abc import Mapping, Sequence
from typing import Any

from evaluation.charts import with_intervals
from projects.web.charts import Chart, Series


def ndcg_curve(
    basis: Mapping[str, Any],
    points: Sequence[Mapping[str, Any]],
    x: str,
    x_label: str,
    *,
    log_x: bool = False,
) -> Chart | None:
    """Each point's NDCG against its `x`, above chance. None where there is no line to draw."""
    if len(points) < 2 or not basis["queries"]:
        return None
    steps, metric = [point[x] for point in points], basis["metric"]
    series = [
        with_intervals("Held out, with its 95% interval", steps, points, "ndcg"),
        Series("Chance", [steps[0], steps[-1]], [basis["chance"]] * 2, muted=True),
    ]
    return Chart("line", f"{metric} against {x_label.lower()}", series, x_label, metric, log_x)
