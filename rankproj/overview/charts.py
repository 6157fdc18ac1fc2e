from projects.web.charts import Chart, Series
from rankproj.overview.progress import Progress
from training.reports.charts import ndcg_curve
from training.reports.versions import VersionHistory


def pace_chart(progress: Progress) -> Chart | None:
    counts = [day["judgments"] for day in progress["days"]]
    if not any(counts):
        return None
    series = Series("", [str(day["date"].day) for day in progress["days"]], counts)
    first, last = (progress["days"][end]["date"] for end in (0, -1))
    span = f"{first.day} {first:%b} to {last.day} {last:%b}"
    return Chart("columns", f"Judgments a day, {span}", [series], span, "Judgments")


def spending_chart(history: VersionHistory) -> Chart | None:
    """Of models that learned from as many judgments, the promoted one is drawn, or else the newest."""
    ranked = sorted(history["versions"], key=lambda version: version["promoted"])
    by_judgments = {version["judgments"]: version for version in ranked}
    spent = sorted(by_judgments)
    points = [by_judgments[judgments] for judgments in spent]
    wide = bool(spent) and spent[-1] > 10 * spent[0] > 0
    return ndcg_curve(history, points, "judgments", "Training judgments", log_x=wide)
