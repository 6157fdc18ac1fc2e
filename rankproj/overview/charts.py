from collections.abc import Mapping
from typing import Any

from evaluation.charts import with_intervals
from projects.charts import Chart, Series
from rankproj.overview.progress import Progress
from rankproj.overview.summary import Overview


def pace_chart(progress: Progress) -> Chart | None:
    counts = [day["judgments"] for day in progress["days"]]
    if not any(counts):
        return None
    series = Series("", [str(day["date"].day) for day in progress["days"]], counts)
    first, last = (progress["days"][end]["date"] for end in (0, -1))
    span = f"{first.day} {first:%b} to {last.day} {last:%b}"
    return Chart("columns", f"Judgments a day, {span}", [series], span, "Judgments")


def spending_chart(overview: Overview) -> Chart | None:
    """NDCG against judgments: of the project's own models, or until there are two, of the learning curve."""
    history, curve = overview["history"], overview["learning_curve"]
    if not history or not history["queries"]:
        return None
    name = "Your models"
    # Of models that learned from as many judgments, the promoted one stands for them, or else the newest.
    ranked = sorted(history["versions"], key=lambda version: version["promoted"])
    points: dict[int, Mapping[str, Any]] = {version["judgments"]: version for version in ranked}
    if len(points) < 2 and curve:
        name, points = "Linear fits to part of the labels", {one["judgments"]: one for one in curve["points"]}
    if len(points) < 2:
        return None
    spent, metric = sorted(points), history["metric"]
    series = [
        with_intervals(name, spent, [points[judgments] for judgments in spent], "ndcg"),
        Series("Chance", [spent[0], spent[-1]], [history["chance"]] * 2, muted=True),
    ]
    description = f"Held-out {metric}, with its 95% interval, against the judgments learned from"
    return Chart(
        "line", description, series, "Training judgments", metric, log_x=spent[-1] > 10 * spent[0] > 0
    )
