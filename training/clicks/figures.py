"""Computing what the report says of a project's clicks."""

from typing import Any

import numpy as np
import polars as pl

from annotations.clicks.counts import Counts, load_counts
from annotations.clicks.matching import clicks_of, match_queries
from annotations.counting import Purpose
from annotations.index import CandidateIndex, load_index
from annotations.labels import Labels, load_labels
from annotations.models import Candidate
from annotations.review.wording import titles_of
from evaluation.report_types import Figure, figure
from projects.models import Project
from rankmath import groups
from rankmath.clicks.attention import Attention
from rankmath.clicks.preferences import Rates
from rankmath.fitting import soft_targets
from rankmath.intervals import ratio_interval
from rankmath.pairs import Pairs
from training.clicks.disagreements import disagreements, ranker_of
from training.clicks.report_types import Agreement, Coverage, Disagreeing, Example, Log, Position

SHOWN_POSITIONS, EXAMPLES = 30, 5


def click_figures(project: Project) -> dict[str, Any] | None:
    if not (counts := load_counts(project)):
        return None
    index, matches = load_index(project), match_queries(project, counts)
    clicks, labels = clicks_of(index, counts, matches), load_labels(index)
    return {
        "log": _log(counts),
        "attention": _positions(counts, clicks.attention),
        "assumed_exponent": clicks.attention.exponent,
        "coverage": _coverage(index, counts, matches, clicks.rates),
        "agreement": _agreement(index, labels, clicks.rates, clicks.raw),
        "disagreements": _disagreeing(index, labels, clicks.rates),
    }


def _total(rows: pl.DataFrame, name: str) -> int:
    return int(rows[name].to_numpy().sum(dtype=np.int64))


def _log(counts: Counts) -> Log:
    shown, clicks, carts, purchases = (
        _total(counts.cells, name) for name in ("shown", "clicks", "carts", "purchases")
    )
    searches, queries = _total(counts.queries, "searches"), len(counts.queries)
    return Log(
        searches=searches, queries=queries, shown=shown, clicks=clicks, carts=carts, purchases=purchases
    )


def _positions(counts: Counts, attention: Attention) -> list[Position]:
    totals = counts.cells.group_by("position").agg(pl.col("shown", "clicks").cast(pl.Int64).sum())
    return [
        Position(
            position=position,
            shown=shown,
            click_rate=clicks / shown,
            attention=float(attention.share[position - 1]),
            attention_ci=[float(attention.low[position - 1]), float(attention.high[position - 1])],
            measured=bool(attention.measured[position - 1]),
        )
        for position, shown, clicks in totals.sort("position").head(SHOWN_POSITIONS).iter_rows()
    ]


def _coverage(index: CandidateIndex, counts: Counts, matches: pl.DataFrame, rates: Rates) -> Coverage:
    shown, clicked = rates.looks > 0, groups.sums(rates.clicks, index.offsets) > 0
    teaching = clicked & (groups.sums(shown, index.offsets) > 1) & ~index.held_out
    return Coverage(
        searches=_total(counts.queries.join(matches, "query_key", how="semi"), "searches"),
        training_queries=int((~index.held_out).sum()),
        teaching_queries=int(teaching.sum()),
        candidates=len(index),
        shown_candidates=int(shown.sum()),
    )


def _agreement(index: CandidateIndex, labels: Labels, rates: Rates, raw: Rates) -> Agreement | None:
    """On pairs of shown candidates that people told apart, by a preference or by their grades."""
    answers, shown = labels.votes.counting_for(Purpose.AUDIT), rates.looks > 0
    votes, grades = answers.preferences, answers.grades[shown[answers.grades.left]]
    from_votes = soft_targets.vote_pairs(votes.left, votes.right, votes.value)
    pairs = Pairs.concatenate(
        [from_votes, soft_targets.grade_pairs(grades.left, grades.value, index.offsets)]
    )
    pairs = pairs.take(shown[pairs.a] & shown[pairs.b] & (pairs.target != 0.5))
    if not len(pairs):
        return None
    query, lean = index.query_of_row[pairs.a], pairs.weight * (2 * pairs.target - 1)

    def agreement(appeal: np.ndarray) -> Figure:
        hits = (np.abs(lean) + lean * np.sign(appeal[pairs.a] - appeal[pairs.b])) / 2
        return figure(ratio_interval(np.bincount(query, hits), np.bincount(query, np.abs(lean))))

    return Agreement(pairs=len(pairs), corrected=agreement(rates.appeal), raw=agreement(raw.appeal))


def _disagreeing(index: CandidateIndex, labels: Labels, rates: Rates) -> Disagreeing | None:
    if not (ranking := ranker_of(index.project)):
        return None
    found = disagreements(index, rates, labels, ranking)
    shown = zip(found.clicked[:EXAMPLES], found.ranked[:EXAMPLES], strict=True)
    examples = [_example(index, *rows) for rows in shown]
    return Disagreeing(ranking=ranking.name, pairs=len(found.clicked), examples=examples)


def _example(index: CandidateIndex, *rows: int) -> Example:
    clicked, ranked = (Candidate.objects.get(pk=index.candidate_pks[row]) for row in rows)
    query, titles = clicked.query, titles_of(index.project, [clicked, ranked])
    return Example(
        id=query.pk,
        query=query.text or query.query_id,
        clicked=clicked.doc_id,
        ranked=ranked.doc_id,
        clicked_title=titles[clicked.pk],
        ranked_title=titles[ranked.pk],
    )
