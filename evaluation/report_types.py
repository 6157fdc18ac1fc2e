"""What the reports hold. The API's schema is made from these types. None stands for undefined."""

import math
from datetime import datetime
from typing import Literal, TypedDict

from rankmath.intervals import Estimate

Number = float | None
Interval = list[Number]
SourceName = Literal["grades", "preferences"]
Outcome = Literal["better", "worse", "unclear", "withheld"]


class Freshness(TypedDict):
    """If the figures are not `current`, `job` may name the job that is computing newer ones."""

    computed_at: datetime
    current: bool
    job: int | None


class Figure(TypedDict):
    """A mean with its 95% interval over queries."""

    mean: Number
    ci: Interval
    queries: int


class CalibrationStep(TypedDict):
    predicted: float
    observed: Figure
    votes: float


class Measures(TypedDict):
    map: Figure
    mrr: Figure
    precision: Figure
    recall: Figure
    pairwise_accuracy: Figure
    log_loss: Figure


class RankingScore(TypedDict):
    """One ranking on the held-out queries. Chance has the id 0."""

    id: int
    name: str
    description: str
    kind: Literal["model", "imported", "baseline", "chance"]
    ndcg: Number
    ndcg_ci: Interval
    judged_share: Number
    tied_share: Number
    omitted_share: Number
    measures: Measures
    calibration: list[CalibrationStep]


class Difference(TypedDict):
    """How far the first ranking is ahead, by a paired t-test. `p_value` is corrected within its table."""

    difference: Number
    difference_ci: Interval
    p_value: Number
    wins: int
    ties: int
    losses: int
    outcome: Outcome
    verdict: str
    thin: bool
    more_queries: int | None


class Baseline(RankingScore, Difference):
    pass


class Counts(TypedDict):
    held_out_queries: int
    left_out: dict[str, int]
    candidates: int
    judged_candidates: int
    grades: int
    votes: int
    tied_votes: int


class Basis(TypedDict):
    """What a report's figures rest on."""

    k: int
    source: SourceName
    metric: str
    queries: int
    chance: Number
    counts: Counts
    conventions: dict[str, str]
    freshness: Freshness


class QueryScore(TypedDict):
    query_id: str
    ndcg: float


class HeldOutReport(RankingScore, Basis):
    verdict: str
    baselines: list[Baseline]
    annotator_agreement: Figure
    per_query: list[QueryScore]


class Slice(Difference):
    tag: str
    queries: int
    ndcg: Number
    ndcg_ci: Interval
    against_ndcg: Number
    chance: Number
    judged_share: Number


class Comparison(Difference, Basis):
    ranking: RankingScore
    against: RankingScore
    slices: list[Slice]


class QueryRow(TypedDict):
    id: int
    query_id: str
    query: str
    status: str
    ndcg: Number
    against_ndcg: Number
    difference: Number
    chance: Number
    judged_share: Number
    judged: int
    candidates: int


def number(value: float) -> Number:
    return float(value) if math.isfinite(value) else None


def bounds(low: float, high: float) -> Interval:
    return [number(low), number(high)]


def figure(estimate: Estimate) -> Figure:
    return Figure(mean=number(estimate.mean), ci=bounds(estimate.low, estimate.high), queries=estimate.n)
