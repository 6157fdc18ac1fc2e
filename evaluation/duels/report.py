"""A duel's figures, as the API gives them and its page shows them."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Literal, TypedDict, cast

import numpy as np

from annotations.models import Candidate, Query
from evaluation.duels.drawing import DrawnPairs
from evaluation.duels.results import Results
from evaluation.duels.wording import explanation, headline
from evaluation.models import Duel
from evaluation.report_types import Interval, bounds
from rankmath.duels.standing import FEWEST_QUERIES, Outcome
from rankmath.intervals import ratio_interval

MOST_TAGS = 20
Stop = Literal["asked", "replaced", "ranking_withdrawn", "answers_withdrawn"]


class DuelSummary(TypedDict):
    """The `lead` is the share of pairs that `ranking` won, less the share that it lost."""

    id: int
    ranking: str
    against: str
    depth: int
    margin: float
    outcome: Outcome
    stopped: Stop | None
    verdict: str
    explanation: str
    judgments: int
    reused: int
    queries: int
    lead: float
    lead_ci: Interval
    created_at: datetime
    ended_at: datetime | None


class Tally(TypedDict):
    won: int
    tied: int
    lost: int


class Look(TypedDict):
    pairs: int
    lead: float
    lead_ci: Interval


class TagLead(TypedDict):
    """Its interval is an ordinary 95% one, which allows neither for stopping nor for the other tags."""

    tag: str
    queries: int
    pairs: Tally
    lead: float
    lead_ci: Interval


class DuelReport(DuelSummary):
    """`ranking_shorter` counts the queries for which `ranking` returned fewer results than `against`."""

    pairs: Tally
    by_query: Tally
    unjudgeable_pairs: int
    compared_queries: int
    disputed_queries: int
    ranking_shorter: int
    against_shorter: int
    looks: list[Look]
    tags: list[TagLead]


class JudgedPair(TypedDict):
    """A `result` of 1 is a win for the document that the duel's `ranking` favours, and -1 a loss."""

    query_id: str
    query: str
    ranking_doc_id: str
    against_doc_id: str
    result: float


def summary_of(duel: Duel) -> DuelSummary:
    return DuelSummary(
        id=duel.pk,
        ranking=duel.ranking_name,
        against=duel.against_name,
        depth=duel.depth,
        margin=duel.margin,
        outcome=cast(Outcome, str(duel.outcome)),
        stopped=cast(Stop, str(duel.stopped)) or None,
        verdict=headline(duel),
        explanation=explanation(duel),
        judgments=duel.judgments,
        reused=duel.reused,
        queries=duel.queries,
        lead=duel.lead,
        lead_ci=bounds(duel.low, duel.high),
        created_at=duel.created_at,
        ended_at=duel.ended_at,
    )


def report_of(duel: Duel) -> DuelReport:
    pairs, values = answered_pairs(duel)
    by_query = np.bincount(np.unique(pairs.queries, return_inverse=True)[1], values)
    return {
        **summary_of(duel),
        "pairs": tally(values),
        "by_query": tally(by_query),
        "unjudgeable_pairs": int(Results.of(duel).unjudgeable.sum()),
        "compared_queries": duel.compared_queries,
        "disputed_queries": duel.disputed_queries,
        "ranking_shorter": duel.ranking_shorter,
        "against_shorter": duel.against_shorter,
        "looks": _looks(duel),
        "tags": _tags(pairs, values),
    }


def answered_pairs(duel: Duel) -> tuple[DrawnPairs, np.ndarray]:
    results = Results.of(duel)
    return DrawnPairs.of(duel)[np.flatnonzero(results.answered)], results.values[results.answered]


def judged_pairs(duel: Duel) -> list[JudgedPair]:
    pairs, values = answered_pairs(duel)
    queries = Query.objects.only("query_id", "text").in_bulk(set(pairs.queries.tolist()))
    candidates = Candidate.objects.only("doc_id").in_bulk(set(pairs.candidates.ravel().tolist()))
    rows = zip(pairs.queries.tolist(), pairs.candidates.tolist(), values.tolist(), strict=True)
    return [
        JudgedPair(
            query_id=queries[query].query_id,
            query=queries[query].text,
            ranking_doc_id=candidates[first].doc_id,
            against_doc_id=candidates[second].doc_id,
            result=value,
        )
        for query, (first, second), value in rows
        if query in queries and first in candidates and second in candidates
    ]


def tally(values: np.ndarray) -> Tally:
    won, lost = int(np.sum(values > 1e-9)), int(np.sum(values < -1e-9))
    return Tally(won=won, tied=len(values) - won - lost, lost=lost)


def _looks(duel: Duel) -> list[Look]:
    if not duel.judgments:
        return []
    course = Results.of(duel).course(DrawnPairs.of(duel))
    return [
        Look(
            pairs=int(course.answered[look]),
            lead=float(course.lead[look]),
            lead_ci=bounds(course.low[look], course.high[look]),
        )
        for look in range(course.present() + 1)
    ]


def _tags(pairs: DrawnPairs, values: np.ndarray) -> list[TagLead]:
    tagged = defaultdict(list)
    for pk, tags in Query.objects.filter(pk__in=set(pairs.queries.tolist())).values_list("pk", "tags"):
        for tag in set(tags):
            tagged[tag].append(pk)
    commonest = Counter({tag: len(tagged[tag]) for tag in sorted(tagged)}).most_common(MOST_TAGS)
    leads = []
    for tag, queries in commonest:
        own = np.isin(pairs.queries, tagged[tag])
        twins = pairs.twin_groups[own]
        lead = ratio_interval(np.bincount(twins, values[own]), np.bincount(twins), (-1, 1))
        interval: Interval = bounds(lead.low, lead.high) if lead.n >= FEWEST_QUERIES else [None, None]
        leads.append(
            TagLead(tag=tag, queries=queries, pairs=tally(values[own]), lead=lead.mean, lead_ci=interval)
        )
    return leads
