"""The record of a fit, as plain data that can be stored as JSON."""

from typing import TypedDict

# The kinds of evidence other than sources: people, and the two imitations of the current ranking.
PEOPLE, RANKING, LOOSE_RANKING = "people", "ranking", "features"


class Tried(TypedDict):
    """A trial or a blend, with its means over validation queries."""

    kinds: list[str]
    within_query: bool
    ndcg: float | None
    loss: float | None
    chosen: bool


class MemberHistory(TypedDict):
    """How one member of the ranker was fitted."""

    kind: str
    within_query: bool
    knob: str
    setting: float
    converged: bool
    training_curve: list[float]
    validation_curve: list[tuple[float, float]]


class Evidence(TypedDict):
    """What people, a source or the current ranking gave to the ranker."""

    name: str
    kind: str
    source: int | None  # its number among the dataset's sources, if it is one of them
    share: float  # of the spread of scores within a query; the shares add up to 1
    agreement: float | None  # how often its model prefers what people did, on queries that it had not seen
    feature: str | None  # the feature that holds the current ranking's order, if one does
    members: list[MemberHistory]
