"""Whether more judgments would help, going by what the last doubling of them gained."""

from typing import Literal, TypedDict

from evaluation.held_out.relevance import Source
from evaluation.held_out.report_types import Difference

# A gain below this, for twice the judgments, is not worth their cost. Grades inferred from noisy votes show
# about a quarter of a true gain (see `benchmarks/held_out_pools.py`).
WORTHWHILE_GAIN = {Source.GRADES: 0.01, Source.PREFERENCES: 0.0025}

Trend = Literal["rising", "flat", "unclear", "withheld"]


class Answer(TypedDict):
    trend: Trend
    verdict: str


def no_answer(why: str) -> Answer:
    return Answer(trend="withheld", verdict=why)


def trend_of(doubling: Difference, before: int, after: int, source: Source) -> Answer:
    """`doubling` compares a model of `after` judgments with one of `before`: about half as many, or fewer."""
    if doubling["outcome"] == "withheld":
        return no_answer(doubling["verdict"])
    low, high = (bound or 0.0 for bound in doubling["difference_ci"])
    change = f"{doubling['difference']:+.3f} ({low:+.3f} to {high:+.3f})"
    gain = f"going from {before:,} to {after:,} judgments changed NDCG by {change}"
    if high < WORTHWHILE_GAIN[source]:
        verdict = f"More judgments have stopped helping: {gain}. Try better features."
        return Answer(trend="flat", verdict=verdict)
    if doubling["outcome"] == "better":
        return Answer(trend="rising", verdict=f"More judgments should help: {gain}.")
    verdict = f"It is not clear whether more judgments help: {gain}. More held-out queries would tell."
    return Answer(trend="unclear", verdict=verdict)


def one_answer(of_curve: Answer, of_models: Answer | None) -> Answer:
    """The curve's, since nothing but the judgments changes along it.

    But it is of a linear model, which levels off before trees do, so a clear gain in the project's own
    models overrules it.
    """
    if of_models and of_models["trend"] == "rising" and of_curve["trend"] != "rising":
        return of_models
    return of_curve
