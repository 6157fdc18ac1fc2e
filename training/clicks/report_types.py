"""What the report on clicks holds. The API's schema is made from these types."""

from typing import TypedDict

from annotations.report_cache import Freshness
from evaluation.report_types import Figure, Interval, Number


class Log(TypedDict):
    """`shown` counts results. A purchase counts as put in the cart too, and either as a click."""

    searches: int
    queries: int
    shown: int
    clicks: int
    carts: int
    purchases: int


class Position(TypedDict):
    """`attention` is a share of the first position's. Unless `measured`, it is mostly assumed."""

    position: int
    shown: int
    click_rate: float
    attention: float
    attention_ci: Interval
    measured: bool


class Coverage(TypedDict):
    """`searches` are those for the project's queries. A training query teaches once it has a click."""

    searches: int
    training_queries: int
    teaching_queries: int
    candidates: int
    shown_candidates: int


class Agreement(TypedDict):
    """How often click rates prefer the candidate that people did. Equal rates count as half."""

    pairs: int
    corrected: Figure
    raw: Figure


class Example(TypedDict):
    """For the query of this `id`, clicks prefer one document and the ranker the other."""

    id: int
    query: str
    clicked: str
    ranked: str
    clicked_title: str
    ranked_title: str


class Disagreeing(TypedDict):
    ranking: str
    pairs: int
    examples: list[Example]


class Weight(TypedDict):
    """The share of clicks in the newest model, and whether people's answers decided it."""

    model: int
    share: float
    checked: bool


class ClickReport(TypedDict):
    """Without a log, all is null or empty."""

    log: Log | None
    attention: list[Position]
    assumed_exponent: Number
    attention_meaning: str
    coverage: Coverage | None
    agreement: Agreement | None
    disagreements: Disagreeing | None
    weight: Weight | None
    freshness: Freshness
