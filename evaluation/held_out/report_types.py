"""What the held-out reports hold."""

from typing import Literal, TypedDict

from annotations.report_cache import Freshness
from evaluation.report_types import Figure, Interval, Number

SourceName = Literal["grades", "preferences"]
Outcome = Literal["better", "worse", "unclear", "withheld"]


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
    """One ranking on the held-out queries. Chance has the id 0. The `current` one is what users get today."""

    id: int
    name: str
    description: str
    kind: Literal["model", "imported", "baseline", "chance"]
    current: bool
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
    depth: str
    conventions: dict[str, str]
    freshness: Freshness


class QueryScore(TypedDict):
    query_id: str
    ndcg: float


class HeldOutReport(RankingScore, Basis):
    """If this is a model and another answers ranking requests, `promoted_instead` names that one."""

    promoted_instead: str | None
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
