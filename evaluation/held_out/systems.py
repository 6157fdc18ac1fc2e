"""Win rates by the system that made each candidate, on all queries."""

from itertools import combinations
from typing import TypedDict

import numpy as np

from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Candidate
from annotations.report_cache import Freshness, Parts, ReportKind
from evaluation.held_out.relevance import Source, peoples_answers
from evaluation.held_out.report_types import SourceName
from evaluation.report_types import Interval, Number, bounds, number
from projects.models import Project
from rankmath.fitting.soft_targets import grade_pairs, vote_pairs
from rankmath.intervals import ratio_interval

MOST_SYSTEMS = 30
MOST_HEAD_TO_HEAD = 8


class WinRate(TypedDict):
    """Each pair counts once, by its share of the votes, a tie as half a win. No `against` is all others."""

    system: str
    against: str | None
    win_rate: Number
    win_rate_ci: Interval
    pairs: int
    queries: int


class SystemsReport(TypedDict):
    source: SourceName | None
    systems: list[WinRate]
    head_to_head: list[WinRate]
    freshness: Freshness


def systems_report(project: Project, *, wait: bool = True) -> SystemsReport:
    figures = SYSTEMS.figures(project, wait=wait)
    report: SystemsReport = figures["report"]
    return {**report, "freshness": figures.freshness}


def _compute(project: Project) -> Parts:
    if not Candidate.objects.filter(query__project=project).exclude(system="").exists():
        return {"report": {"source": None, "systems": [], "head_to_head": []}}
    index = load_index(project)
    numbers = {"": 0}
    system = np.array(
        [numbers.setdefault(name, len(numbers)) for name in index.candidate_values("system")], int
    )
    names, answers = list(numbers), peoples_answers(load_labels(index))
    votes, grades = answers.preferences, answers.grades
    by_votes = len(np.unique(index.query_of_row[votes.left])) >= len(
        np.unique(index.query_of_row[grades.left])
    )
    if by_votes:
        source, pairs = Source.PREFERENCES, vote_pairs(votes.left, votes.right, votes.value, votes.weight)
    else:
        source, pairs = (
            Source.GRADES,
            grade_pairs(grades.left, grades.value, index.offsets, include_equal=True),
        )
    pairs = pairs.take((system[pairs.a] != system[pairs.b]) & (system[pairs.a] > 0) & (system[pairs.b] > 0))
    own, other = system[np.append(pairs.a, pairs.b)], system[np.append(pairs.b, pairs.a)]
    won, query = np.append(pairs.target, 1 - pairs.target), np.tile(index.query_of_row[pairs.a], 2)
    # Pairs of grades may be a sample, whose weights make it stand for all of them.
    weight = np.ones(len(won)) if by_votes else np.tile(pairs.weight, 2)

    def win_rate(first: int, second: int | None = None) -> WinRate:
        met = np.flatnonzero((own == first) if second is None else (own == first) & (other == second))
        rate = ratio_interval(
            np.bincount(query[met], won[met] * weight[met]), np.bincount(query[met], weight[met])
        )
        return WinRate(
            system=names[first],
            against=None if second is None else names[second],
            win_rate=number(rate.mean),
            win_rate_ci=bounds(rate.low, rate.high),
            pairs=len(met),
            queries=rate.n,
        )

    seen, appearances = np.unique(own, return_counts=True)
    rates = {int(one): win_rate(one) for one in seen[np.argsort(-appearances, kind="stable")[:MOST_SYSTEMS]]}
    order = sorted(rates, key=lambda one: -(rates[one]["win_rate"] or 0))
    duels = [win_rate(*two) for two in combinations(order[:MOST_HEAD_TO_HEAD], 2)]
    systems, duels = [rates[one] for one in order], [duel for duel in duels if duel["pairs"]]
    return {"report": {"source": source, "systems": systems, "head_to_head": duels}}


SYSTEMS = ReportKind("systems_report", _compute)
