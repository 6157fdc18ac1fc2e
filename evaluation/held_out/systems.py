"""Win rates on all queries: of the systems that made the candidates, or else of the imported rankings."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from annotations.counting import Purpose
from annotations.data.current_ranking import current_ranking
from annotations.data.lengths import Lengths, shown_texts
from annotations.data.rankings import load_scores, visible_rankings
from annotations.index import CandidateIndex, load_index
from annotations.labels import Answers, load_labels
from annotations.models import Candidate, Ranking
from annotations.report_cache import Freshness, Parts, ReportKind
from evaluation.held_out.relevance import Source
from evaluation.held_out.report_types import SourceName
from evaluation.length_taste import longer_wins
from evaluation.report_types import Figure, Interval, Number, bounds, figure, number
from projects.models import Project
from rankmath.fitting.soft_targets import grade_pairs, vote_pairs
from rankmath.intervals import ratio_interval
from rankmath.metrics.length_control import LengthControl
from rankmath.metrics.measures import missing_last
from rankmath.pairs import Pairs

MOST_SYSTEMS = 30
MOST_HEAD_TO_HEAD = 8


class WinRate(TypedDict):
    """Each pair counts once, by its share of the votes, a tie as half a win. No `against` is all others.

    `at_equal_length` is the rate that is left once people's taste for length is taken out.
    """

    system: str
    against: str | None
    win_rate: Number
    win_rate_ci: Interval
    at_equal_length: Number
    at_equal_length_ci: Interval
    pairs: int
    queries: int


class SystemsReport(TypedDict):
    """Systems meet in a pair of their `candidates`, and `rankings` in a pair that they order differently."""

    by: Literal["candidates", "rankings"]
    source: SourceName | None
    longer_wins: Figure | None
    systems: list[WinRate]
    head_to_head: list[WinRate]
    freshness: Freshness


def systems_report(project: Project, *, wait: bool = True) -> SystemsReport:
    figures = SYSTEMS.figures(project, wait=wait)
    report: SystemsReport = figures["report"]
    return {**report, "freshness": figures.freshness}


class Contest(NamedTuple):
    """`meetings` gives the pairs where one system met another, or any other, with its own choice as `a`."""

    names: list[str]
    meetings: Callable[[int, int | None], Pairs]
    length_control: LengthControl | None = None


def _compute(project: Project) -> Parts:
    named = Candidate.objects.published(project).filter(query__project=project).exclude(system="")
    first_system = named.values("system")[:1]
    by_candidates, rankings = named.exclude(system__in=first_system).exists(), _imported_rankings(project)
    has_systems = by_candidates or len(rankings) > 1
    report: Parts = {
        "by": "candidates",
        "source": None,
        "longer_wins": None,
        "systems": [],
        "head_to_head": [],
    }
    if not has_systems and not shown_texts(project):
        return {"report": report}
    index = load_index(project)
    labels, lengths = load_labels(index), Lengths(index)
    answers = labels.ruled(labels.votes.counting_for(Purpose.WIN_RATES))
    if (longer := longer_wins(lengths, answers)).n:
        report["longer_wins"] = figure(longer)
    if not has_systems:
        return {"report": report}
    source, pairs = _judged_pairs(index, answers)
    contest = _of_candidates(index, pairs, lengths) if by_candidates else _of_rankings(index, pairs, rankings)

    def win_rate(first: int, second: int | None = None) -> WinRate:
        met = contest.meetings(first, second)
        query = index.query_of_row[met.a]
        rate = ratio_interval(np.bincount(query, met.target * met.weight), np.bincount(query, met.weight))
        level = contest.length_control.win_rate(first, second) if contest.length_control else None
        return WinRate(
            system=contest.names[first],
            against=None if second is None else contest.names[second],
            win_rate=number(rate.mean),
            win_rate_ci=bounds(rate.low, rate.high),
            at_equal_length=number(level.mean) if level else None,
            at_equal_length_ci=bounds(level.low, level.high) if level else [None, None],
            pairs=len(met),
            queries=rate.n,
        )

    rates = {one: rate for one in range(len(contest.names)) if (rate := win_rate(one))["pairs"]}
    order = sorted(rates, key=lambda one: -(rates[one]["win_rate"] or 0))
    head_to_head = [win_rate(*two) for two in combinations(order[:MOST_HEAD_TO_HEAD], 2)]
    report |= {
        "by": "candidates" if by_candidates else "rankings",
        "source": source,
        "systems": [rates[one] for one in order],
        "head_to_head": [rate for rate in head_to_head if rate["pairs"]],
    }
    return {"report": report}


def _imported_rankings(project: Project) -> list[Ranking]:
    """The current one and the newest."""
    current = current_ranking(project)
    newest_first = visible_rankings(project).filter(kind=Ranking.Kind.IMPORTED).reverse()
    return sorted(newest_first, key=lambda ranking: ranking != current)[:MOST_HEAD_TO_HEAD]


def _judged_pairs(index: CandidateIndex, answers: Answers) -> tuple[Source, Pairs]:
    """Every pair both ways round, from the source that covers more queries."""
    votes, grades = answers.preferences, answers.grades
    voted, graded = (len(np.unique(index.query_of_row[some.left])) for some in (votes, grades))
    if voted >= graded:
        source, pairs = Source.PREFERENCES, vote_pairs(votes.left, votes.right, votes.value, votes.weight)
        weight = np.ones(len(pairs))
    else:
        source = Source.GRADES
        pairs = grade_pairs(grades.left, grades.value, index.offsets, include_equal=True)
        # Pairs of grades may be a sample, whose weights make it stand for all of them.
        weight = pairs.weight
    both = (Pairs(pairs.a, pairs.b, pairs.target, weight), Pairs(pairs.b, pairs.a, 1 - pairs.target, weight))
    return source, Pairs.concatenate(both)


def _of_candidates(index: CandidateIndex, pairs: Pairs, lengths: Lengths) -> Contest:
    texts, gaps = lengths.gaps(pairs.take(pairs.a < pairs.b))
    numbers = {"": 0}
    system = np.array(
        [numbers.setdefault(name, len(numbers)) for name in index.candidate_values("system")], int
    )
    pairs = pairs.take((system[pairs.a] != system[pairs.b]) & (system[pairs.a] > 0) & (system[pairs.b] > 0))
    own, other = system[pairs.a], system[pairs.b]
    seen, appearances = np.unique(own, return_counts=True)
    kept = seen[np.argsort(-appearances, kind="stable")[:MOST_SYSTEMS]]

    def meetings(first: int, second: int | None) -> Pairs:
        met = own == kept[first]
        return pairs.take(met if second is None else met & (other == kept[second]))

    # Systems that are not listed share a number. Pairs within one system still show the taste for length.
    place = np.full(len(numbers), len(kept))
    place[kept] = np.arange(len(kept))
    named = (system[texts.a] > 0) & (system[texts.b] > 0)
    of_systems = replace(texts, a=place[system[texts.a]], b=place[system[texts.b]]).take(named)
    queries, names = index.query_of_row[texts.a[named]], list(numbers)
    control = LengthControl(of_systems, gaps[named], queries) if gaps[named].any() else None
    return Contest([names[one] for one in kept], meetings, control)


def _of_rankings(index: CandidateIndex, pairs: Pairs, rankings: list[Ranking]) -> Contest:
    scores = [missing_last(load_scores(ranking, index)) for ranking in rankings]
    for_a = [own[pairs.a] > own[pairs.b] for own in scores]
    for_b = [own[pairs.a] < own[pairs.b] for own in scores]

    def meetings(first: int, second: int | None) -> Pairs:
        opposed = np.any(for_b, axis=0) if second is None else for_b[second]
        return pairs.take(for_a[first] & opposed)

    return Contest([ranking.name for ranking in rankings], meetings)


SYSTEMS = ReportKind("systems_report", _compute)
