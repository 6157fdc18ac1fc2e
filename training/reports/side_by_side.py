"""One query under two rankings: each candidate's text and judgments, and why a model put it there."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from annotations.data.documents import current_documents
from annotations.data.markup import LONGEST_TITLE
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
from rankmath.metrics import measures, mistakes
from rankmath.pairs import Pairs
from rankmath.ties import mean_ranks
from training.features.batch import items_of
from training.reports.reasons import Reason, Reasons
from training.retrieval.starting import searched_fields
from training.runs.versions import versions_of
from training.serving.ranking import score
from training.serving.served import load_model

MISTAKES_SHOWN = 3


class Result(TypedDict):
    """Only a model gives `reasons`."""

    doc_id: str
    rank: float
    other_rank: float
    score: Number
    fields: dict[str, Any]
    reasons: list[Reason]


class Listing(TypedDict):
    name: str
    results: list[Result]


class Placed(Result):
    """Tied candidates share a rank. A positive `force` means that the judgments push the score up."""

    relevance: Number
    force: Number
    grades: list[float]
    wins: int
    ties: int
    losses: int


class Column(TypedDict):
    """There are forces only where a ranking's score gaps are log-odds."""

    id: int
    name: str
    ndcg: Number
    judged_share: Number
    has_forces: bool
    results: list[Placed]


class Pointer(TypedDict):
    """A candidate of the first ranking. `position` counts its results from 1."""

    doc_id: str
    title: str
    position: int
    rank: float
    is_ranked: bool
    relevance: Number


class WrongPair(TypedDict):
    """People judged the one `below` to be better. The `reasons` are what lifts the other above it."""

    above: Pointer
    below: Pointer
    reasons: list[Reason]


class SideBySide(TypedDict):
    """The first ranking's worst mistakes are its `wrong_pairs`, and relevant candidates `buried` below k."""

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
    wrong_pairs: list[WrongPair]
    buried: list[Pointer]
    notes: list[str]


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
    orders = {pk: np.argsort(values, kind="stable") for pk, values in ranks.items()}
    explained, notes = _explained(query, [first, second])

    def column(own: Ranking, other: Ranking) -> Column:
        values, has_forces = scores[own.pk], bool(own.log_odds and own.pk)
        force = forces(values, answers, offsets) if has_forces else np.full(len(index), np.nan)
        rows = orders[own.pk][start : start + count]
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
                    reasons=explained[own.pk].of(index.doc_ids[row]) if own.pk in explained else [],
                )
                for row, fields in zip(rows, _contents(index, rows), strict=True)
                for losses, ties, wins in [_record(answers, row)]
            ],
        )

    def pointer(row: int) -> Pointer:
        return Pointer(
            doc_id=index.doc_ids[row],
            title=_title(index, row, text_fields),
            position=int(np.flatnonzero(orders[first.pk] == row)[0]) + 1,
            rank=float(ranks[first.pk][row]),
            is_ranked=not np.isnan(scores[first.pk][row]),
            relevance=number(relevance.grades[row]),
        )

    def wrong_pair(above: int, below: int) -> WrongPair:
        why = explained.get(first.pk)
        reasons = why.between(index.doc_ids[above], index.doc_ids[below]) if why else []
        return WrongPair(above=pointer(above), below=pointer(below), reasons=reasons)

    text_fields = searched_fields(project)
    # Grades that show no order are noise, and nothing can be wrong by them.
    ordered = relevance.grades if relevance.counted[0] else np.full(len(index), np.nan)
    wrong = mistakes.wrong_pairs(ranks[first.pk], ordered, MISTAKES_SHOWN)
    buried = mistakes.buried(ranks[first.pk], relevance.grades, relevance.relevant_from, k)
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
        wrong_pairs=[wrong_pair(*rows) for rows in wrong],
        buried=[pointer(row) for row in buried[:MISTAKES_SHOWN] if first.pk],
        notes=notes,
    )


def _explained(query: Query, rankings: list[Ranking]) -> tuple[dict[int, Reasons], list[str]]:
    """The reasons of each model among the rankings, by its ranking's key, and why any has none."""
    explained, notes = {}, []
    for version in versions_of(query.project).filter(ranking__in=[one.pk for one in rankings]):
        assert version.ranking_id
        try:
            model = load_model(version)
            scored = score(query.project, model, query_id=query.query_id, explain=True)
            explained[version.ranking_id] = Reasons(model.recipe, scored)
        except Refusal as refusal:
            notes.append(f"{version.name} cannot give its reasons. {refusal}")
    return explained, notes


def _title(index: CandidateIndex, row: int, text_fields: list[str]) -> str:
    (content,) = _contents(index, [row])
    texts = (text for name in text_fields for text in items_of(content.get(name)) if text)
    return next(texts, index.doc_ids[row])[:LONGEST_TITLE]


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
