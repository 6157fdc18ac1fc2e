"""Next steps for a project that has a click log."""

from functools import partial

from django.db.models import Sum

from annotations.models import ClickBlock, Query
from annotations.report_cache import Pending
from projects.errors import Refusal
from projects.models import Project
from rankproj.overview.steps import Step, make_step
from training.clicks.report import click_report
from training.models import ModelVersion
from training.runs.readiness import MIN_QUERIES


def traffic_step(project: Project) -> Step | None:
    """For a project with no candidates."""
    if not ClickBlock.objects.visible(project).exists() or Query.objects.visible(project).exists():
        return None
    why = "A sample of the click log stands for what people really search for."
    return make_step(project, "import", "Choose queries by traffic", why, "Choose queries", "clicks")


def clicks_step(project: Project, newest: ModelVersion | None) -> Step | None:
    """Training, if there are clicks that could teach, and the newest model has seen at most half of them.

    Asking sooner would let a daily file keep a team from ever testing its model.
    """
    step, logs = partial(make_step, project), ClickBlock.objects.visible(project)
    new = logs.filter(source__published_at__gt=newest.pair_set.created_at) if newest else logs
    rows = logs.aggregate(rows=Sum("size"))["rows"]
    if not rows or 2 * new.aggregate(rows=Sum("size", default=0))["rows"] < rows:
        return None
    try:
        report = click_report(project, wait=False)
    except Pending:
        return step("wait", "Clicks are being counted", "Judging can go on meanwhile.", "Follow it", "clicks")
    except Refusal:
        return None
    teaching = report["coverage"]["teaching_queries"] if report["coverage"] else 0
    if teaching < MIN_QUERIES:
        return None
    title = "Retrain on the new clicks" if newest else "Train a first model on the clicks"
    why = f"The log has clicks for {teaching:,} training queries. People's answers decide how far they count."
    return step("train", title, why, "Train", "training")
