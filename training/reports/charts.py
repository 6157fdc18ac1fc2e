from evaluation.charts import with_intervals
from projects.web.charts import Chart, Series
from training.reports.versions import VersionHistory


def learning_chart(history: VersionHistory) -> Chart | None:
    """The learning curve and the project's models, above chance. None where there is no line to draw."""
    # Of models that learned from as many judgments, the promoted one is drawn, or else the newest.
    ranked = sorted(history["versions"], key=lambda version: version["promoted"])
    models = {version["judgments"]: version["ndcg"] for version in ranked if version["judgments"]}
    curve = [point["judgments"] for point in history["points"]]
    if max(len(models), len(curve)) < 2 or not history["queries"]:
        return None
    fewest, most, metric = min([*curve, *models]), max([*curve, *models]), history["metric"]
    series = [
        with_intervals("A linear model", curve, history["points"], "ndcg"),
        Series("Your models", sorted(models), [models[judgments] for judgments in sorted(models)]),
        Series("Chance", [fewest, most], [history["chance"]] * 2, muted=True),
    ]
    drawn = [one for one in series if one.x]
    description = f"{metric} against training judgments"
    return Chart("line", description, drawn, "Training judgments", metric, log_x=most > 10 * fewest)
