"""A simulation's learning curves as JSON, as a table and as a chart."""

from dataclasses import asdict
from typing import Any

import numpy as np

from projects.web.charts import Chart, Series
from rankmath.simulation.baseline_plans import TOP
from rankmath.simulation.experiments import Curves
from rankmath.simulation.savings import savings

NAMES = {
    "guided": "Guided pairs",
    "random": "Random pairs",
    "top": f"Random in the top {TOP}",
    "plain": "Plain plan",
}


def curves_report(curves: Curves) -> dict[str, Any]:
    """Each interval is a 95% one, over queries and seeds."""
    draws = curves.resampled
    ratio = savings(curves.budgets, curves.mean["guided"], curves.mean["random"], curves.budgets)
    return {
        "budgets": list(curves.budgets),
        "ndcg": {arm: curves.mean[arm].tolist() for arm in curves.ndcg},
        "ndcg_ci": {arm: interval(draws[arm]).T.tolist() for arm in curves.ndcg},
        "lead_ci": interval(draws["guided"] - draws["random"]).T.tolist(),
        "guided_needs": [
            round(budget / times) if level <= curves.mean["guided"].max() else None
            for budget, times, level in zip(curves.budgets, ratio, curves.mean["random"], strict=True)
        ],
        "k": 10,
        "queries": curves.queries,
        "annotators": "simulated",
        **asdict(curves.annotator),
        "model": curves.kind,
        "folds": int(curves.folds.max()) + 1,
        "seeds": len(curves.ndcg["guided"]),
    }


def interval(draws: np.ndarray) -> np.ndarray:
    return np.quantile(draws, [0.025, 0.975], axis=0)


def curves_table(report: dict[str, Any]) -> str:
    unit = "Screens" if report["asking"] == "grade" else "Judgments"
    top = report["ndcg"].get("top")
    top_heading = f"Top {TOP}  " if top else ""
    lines = [
        f"NDCG@10 of {report['model']} on {report['queries']:,} queries, each held out in turn. "
        f"The annotators are simulated, with noise {report['noise']:g}.",
        "",
        f"{unit:>9}  Guided  Random  {top_heading}{'Lead over random (95%)':27}  Guided matches random after",
    ]
    for at, budget in enumerate(report["budgets"]):
        guided, random = (report["ndcg"][arm][at] for arm in ("guided", "random"))
        (low, high), needs = report["lead_ci"][at], report["guided_needs"][at]
        matched = f"{needs:,}{' or fewer' * (needs == report['budgets'][0])}" if needs else "not in this run"
        lead = f"{guided - random:+.3f} ({low:+.3f} to {high:+.3f})"
        within_top = f"{top[at]:6.3f}  " if top else ""
        lines.append(f"{budget:9,}  {guided:6.3f}  {random:6.3f}  {within_top}{lead:27}  {matched}")
    return "\n".join(lines)


def curves_svg(
    budgets: list[int], ndcg: dict[str, Any], y_label: str = "Held-out NDCG@10", unit: str = "Judgments"
) -> bytes:
    from projects.web.drawing import draw  # Matplotlib is slow to load.

    series = [Series(NAMES[arm], budgets, curve) for arm, curve in ndcg.items()]
    x_label = f"{unit} on training queries, by simulated annotators"
    return draw(Chart("line", "Learning curves", series, x_label, y_label, log_x=True).figures)
