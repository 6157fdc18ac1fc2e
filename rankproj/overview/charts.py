from projects.web.charts import Chart, Series
from rankproj.overview.progress import Progress


def pace_chart(progress: Progress) -> Chart | None:
    counts = [day["judgments"] for day in progress["days"]]
    if not any(counts):
        return None
    series = Series("", [str(day["date"].day) for day in progress["days"]], counts)
    first, last = (progress["days"][end]["date"] for end in (0, -1))
    span = f"{first.day} {first:%b} to {last.day} {last:%b}"
    return Chart("columns", f"Judgments a day, {span}", [series], span, "Judgments")
