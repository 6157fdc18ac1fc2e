"""The charts of the model and pair set pages."""

from typing import Any

from projects.web.charts import Chart, Series
from rankmath.fitting.history import MemberHistory
from training.runs.pair_sets import TARGET_STEPS

_STEPS = {"penalty": "Solver step", "epochs": "Epoch", "trees": "Tree"}


def targets(summary: dict[str, Any]) -> Chart:
    series = Series("Pairs", [f"{step:g}" for step in TARGET_STEPS], summary["target_counts"])
    return Chart("columns", "The number of pairs at each target", [series], "The favourite's target", "Pairs")


def training_loss(member: MemberHistory) -> Chart:
    curve = member["training_curve"]
    series = Series("Training loss", range(1, len(curve) + 1), curve)
    return Chart("line", "The training loss, step by step", [series], _STEPS[member["knob"]], "Training loss")


def validation_loss(member: MemberHistory) -> Chart | None:
    if not member["validation_curve"]:
        return None
    knob, (settings, losses) = member["knob"], zip(*sorted(member["validation_curve"]), strict=True)
    series, description = Series("Validation loss", settings, losses), f"Validation loss against {knob}"
    return Chart("line", description, [series], knob.capitalize(), "Validation loss", log_x=knob == "penalty")
