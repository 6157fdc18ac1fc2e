"""One query under two rankings: each candidate's text, relevance and votes, and the force on its score."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from annotations.data.documents import current_documents
from annotations.index import CandidateIndex, load_index
from annotations.labels import Answers, load_labels
from annotations.models import Query, Ranking
from evaluation.held_out.relevance import Status, peoples_answers, relevance_from
from evaluation.held_out.report_types import SourceName
from evaluation.held_out.scoreboard import Named, Rankings
from evaluation.held_out.scoring import barred_queries, metric_name, scores_of
from evaluation.report_types import Number, number
from projects.errors import Refusal
from projects.models import Project
from rankmath.fitting.losses import RankNet
from rankmath.fitting.soft_targets import grade_pairs, vote_pairs
from rankmath.metrics import measures
from rankmath.pairs import Pairs
from rankmath.ties import mean_ranks


class Placed(TypedDict):
    """Tied candidates share a rank. A positive `force` means that the judgments push the score up."""

    doc_id: str
    rank: float
    other_rank: float
    score: Number
    relevance: Number
    force: Number
    grades: list[float]
    wins: int
    ties: int
    losses: int
    fields: dict[str, Any]


class Column(TypedDict):
    """There are forces only where a ranking's score gaps are log-odds."""

    id: int
    name: str
    ndcg: Number
    judged_share: Number
    has_forces: bool
    results: list[Placed]


class SideBySide(TypedDict):
    id: int
    query_id: str
    query: str
    context: str
    split: str
    status: str
    source: SourceName
    metric: str
    chance: Number
    candidates: int
    ranking: Column
    against: Column


def side_by_side(
    project: Project,
    query_pk: int,
    ranking: Named = None,
    against: Named = None,
    *,
    k: int = 10,
    source: str | None = None,
    start: int = 0,
    count: int = 20,
) -> SideBySide:
    """Each ranking's `count` results from position `start`. Forces use people's unweighted answers."""
    query = Query.objects.visible(project).filter(pk=query_pk).first()
    if query is None or not len(index := load_index(project, query_pks=[query.pk])):
        raise Refusal("There is no such query with candidates in this project.", code="not_found", status=404)
    rankings, offsets = Rankings(project), index.offsets
    first = rankings.find(ranking)
    rivals = rankings.rivals_of(first) or [first]
    second = rivals[0] if against in (None, "") else rankings.find(against)
    answers = peoples_answers(load_labels(index))
    relevance = relevance_from(index, answers, source)
    status = Status(barred_queries(index, [first, second])[0] or relevance.status[0])
    scored_on = relevance.grades if status == Status.COUNTED else np.full(len(index), np.nan)
    scores = {one.pk: scores_of(one, index) for one in (first, second)}
    ranks = {pk: mean_ranks(values, offsets) for pk, values in scores.items()}

    def column(own: Ranking, other: Ranking) -> Column:
        values, has_forces = scores[own.pk], bool(own.log_odds and own.pk)
        force = forces(values, answers, offsets) if has_forces else np.full(len(index), np.nan)
        rows = np.argsort(ranks[own.pk], kind="stable")[start : start + count]
        return Column(
            id=own.pk,
            name=own.name,
            ndcg=number(measures.ndcg(values, scored_on, offsets, k)[0]),
            judged_share=number(measures.judged_share(values, relevance.grades, offsets, k)[0]),
            has_forces=has_forces,
            results=[
                Placed(
                    doc_id=index.doc_ids[row],
                    rank=float(ranks[own.pk][row]),
                    other_rank=float(ranks[other.pk][row]),
                    score=number(values[row]),
                    relevance=number(relevance.grades[row]),
                    force=number(force[row]),
                    grades=sorted(answers.value[(answers.left == row) & (answers.right < 0)].tolist()),
                    wins=wins,
                    ties=ties,
                    losses=losses,
                    fields=fields,
                )
                for row, fields in zip(rows, _contents(index, rows), strict=True)
                for losses, ties, wins in [_record(answers, row)]
            ],
        )

    return SideBySide(
        id=query.pk,
        query_id=query.query_id,
        query=query.text,
        context=query.context,
        split=query.split,
        status=status.key,
        source="grades" if relevance.source == "grades" else "preferences",
        metric=metric_name(relevance.source, k),
        chance=number(measures.chance_ndcg(scored_on, offsets, k)[0]),
        candidates=len(index),
        ranking=column(first, second),
        against=column(second, first),
    )


def forces(scores: np.ndarray, answers: Answers, offsets: np.ndarray) -> np.ndarray:
    """`-∂loss/∂score` of the RankNet loss for each row, and NaN for one that is in no scored pair."""
    votes, grades = answers.preferences, answers.grades
    pairs = Pairs.concatenate(
        [
            vote_pairs(votes.left, votes.right, votes.value, votes.weight),
            grade_pairs(grades.left, grades.value, offsets, grades.weight),
        ]
    )
    pairs = pairs.take(np.isfinite(scores[pairs.a] - scores[pairs.b]))
    paired = np.isin(np.arange(len(scores)), [pairs.a, pairs.b])
    return np.where(paired, -RankNet(pairs, len(scores))(scores).lambdas, np.nan)


def _record(answers: Answers, row: int) -> list[int]:
    """Votes lost, tied and won."""
    as_left = answers.value[(answers.left == row) & (answers.right >= 0)]
    leanings = np.sign(np.append(as_left, 1 - answers.value[answers.right == row]) - 0.5)
    return np.bincount(leanings.astype(np.int64) + 1, minlength=3).tolist()


def _contents(index: CandidateIndex, rows: Sequence[int] | np.ndarray) -> list[dict[str, Any]]:
    keys = [(int(index.query_pks[0]), index.doc_ids[row]) for row in rows]
    return [version.content if version else {} for version in current_documents(index.project, keys)]
