"""Whether more labels would help, going by what the last doubling of them gained."""

from typing import Literal

from evaluation.held_out.relevance import Source
from evaluation.held_out.report_types import Difference

# A gain below this, for twice the labels, is not worth their cost. Grades inferred from noisy votes show
# about a quarter of a true gain (see `benchmarks/held_out_pools.py`).
WORTHWHILE_GAIN = {Source.GRADES: 0.01, Source.PREFERENCES: 0.0025}

Trend = Literal["rising", "flat", "unclear", "withheld"]


def trend_of(doubling: Difference, before: int, after: int, source: Source) -> tuple[Trend, str]:
    """`doubling` compares a model of `after` judgments with one of `before`: about half as many, or fewer."""
    if doubling["outcome"] == "withheld":
        return "withheld", doubling["verdict"]
    low, high = (bound or 0.0 for bound in doubling["difference_ci"])
    change = f"{doubling['difference']:+.3f} ({low:+.3f} to {high:+.3f})"
    gain = f"going from {before:,} to {after:,} judgments changed NDCG by {change}"
    if high < WORTHWHILE_GAIN[source]:
        return "flat", f"More labels have stopped helping: {gain}. Try better features."
    if doubling["outcome"] == "better":
        return "rising", f"More labels should help: {gain}."
    return "unclear", f"It is not clear whether more labels help: {gain}. More held-out queries would tell."
