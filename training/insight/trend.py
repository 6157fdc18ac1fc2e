"""Whether more labels would help, going by what the last doubling of them gained."""

from typing import Literal

from evaluation.shapes import Difference

# A gain below this, for twice the labels, is not worth their cost.
WORTHWHILE_GAIN = 0.01

Trend = Literal["rising", "flat", "unclear", "withheld"]


def trend_of(doubling: Difference) -> tuple[Trend, str]:
    if doubling["outcome"] == "withheld":
        return "withheld", doubling["verdict"]
    low, high = (bound or 0.0 for bound in doubling["difference_ci"])
    gain = f"their last doubling changed NDCG by {doubling['difference']:+.3f} ({low:+.3f} to {high:+.3f})"
    if high < WORTHWHILE_GAIN:
        return "flat", f"More labels have stopped helping: {gain}. Try better features."
    if doubling["outcome"] == "better":
        return "rising", f"More labels should help: {gain}."
    return "unclear", f"It is not clear whether more labels help: {gain}. More held-out queries would tell."
