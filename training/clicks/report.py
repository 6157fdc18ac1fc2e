"""The report on a project's clicks, for the page, the API and the command."""

from typing import Any, cast

from django.db.models import Sum

from annotations.models import ClickBlock
from annotations.report_cache import Parts, ReportKind, is_small
from projects.models import Project
from training.clicks.report_types import ClickReport, Position, Weight
from training.runs.evidence import CLICKS
from training.runs.versions import versions_of

SMALL_LOG_ROWS = 100_000
_NO_LOG: dict[str, Any] = {
    **dict.fromkeys(["log", "assumed_exponent", "coverage", "agreement", "disagreements"]),
    "attention": [],
}


def _compute(project: Project) -> Parts:
    if not ClickBlock.objects.visible(project).exists():
        return {"figures": _NO_LOG}
    from training.clicks.figures import click_figures

    return {"figures": click_figures(project) or _NO_LOG}


def _is_quick(project: Project) -> bool:
    rows = ClickBlock.objects.visible(project).aggregate(rows=Sum("size"))["rows"]
    return not rows or (rows <= SMALL_LOG_ROWS and is_small(project))


CLICK_FIGURES = ReportKind("click_report", _compute, is_quick=_is_quick)


def click_report(project: Project, *, wait: bool = True) -> ClickReport:
    stored = CLICK_FIGURES.figures(project, wait=wait)
    figures = stored["figures"]
    meaning = _attention_meaning(figures["attention"], figures["assumed_exponent"])
    live = {"attention_meaning": meaning, "weight": _weight(project), "freshness": stored.freshness}
    return cast(ClickReport, figures | live)


def _weight(project: Project) -> Weight | None:
    newest = versions_of(project).first()
    shares = {one["kind"]: one["share"] for one in newest.evidence} if newest else {}
    if not newest or CLICKS not in shares:
        return None
    return Weight(model=newest.number, share=shares[CLICKS], checked=shares["people"] > 0)


def _attention_meaning(positions: list[Position], exponent: float | None) -> str:
    if not positions:
        return ""
    measured = sum(one["measured"] for one in positions)
    if measured == len(positions):
        return "Attention is measured, from results that were shown at more than one position."
    assumed = (
        f"assumed to fall as 1 / position to the power {exponent:.2f}. "
        "That supposes the best results at each position to be equally appealing."
    )
    if measured:
        return f"Attention is measured at {measured} of {len(positions)} positions. Elsewhere it is {assumed}"
    return f"Too few results changed position for attention to be measured, so it is {assumed}"


def report_text(report: ClickReport) -> str:
    log, coverage = report["log"], report["coverage"]
    if not (log and coverage):
        return "This project has no click log. `tiebreak ingest` imports one."
    lines = [
        f"{log['searches']:,} searches for {log['queries']:,} queries, with {log['clicks']:,} clicks.",
        f"{coverage['searches']:,} of those searches are for this project's queries. Clicks teach on "
        f"{coverage['teaching_queries']:,} of its {coverage['training_queries']:,} training queries.",
        "",
        "Position  Click rate  Attention",
        *(
            f"{one['position']:>8}  {one['click_rate']:>10.1%}  {one['attention']:>9.0%}"
            for one in report["attention"][:10]
        ),
        report["attention_meaning"],
        "",
    ]
    if agreement := report["agreement"]:
        low, high = agreement["corrected"]["ci"]
        interval = "" if low is None else f" (95% interval {low:.0%} to {high:.0%})"
        lines.append(
            f"Clicks side with people {agreement['corrected']['mean']:.0%} of the time{interval}, on "
            f"{agreement['pairs']:,} pairs. Raw click rates do {agreement['raw']['mean']:.0%} of the time."
        )
    else:
        lines.append("People have yet to judge a fair sample of the results that were shown.")
    if weight := report["weight"]:
        unchecked = "" if weight["checked"] else " No answers of people have checked that yet."
        lines.append(f"Clicks count for {weight['share']:.0%} of model {weight['model']}.{unchecked}")
    if (found := report["disagreements"]) and found["pairs"]:
        lines.append(
            f"Pairs in which clicks clearly disagree with {found['ranking']}: {found['pairs']:,}. "
            "--ask N sends some to annotators."
        )
    if not coverage["teaching_queries"]:
        lines.append(
            "To learn from the log, import candidates with its ids. "
            "Or import the documents, and then --choose N adds its queries with their results."
        )
    return "\n".join(lines).strip()
