"""How many answers a duel needs for the right verdict, and how often it calls equal rankings different.

Simulated annotators judge rankings of four public sets. Queries are drawn from a set with replacement, so the
set's mean NDCG@10 is the truth. The two other ways are told the true gap, and so buy exactly the answers that
give one t-test 80% power. A duel is told nothing, and stops by itself.
"""

import argparse
import itertools
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import rankmath
from benchmarks.crowds import honest_votes, ring_pairs
from benchmarks.public_sets import FILES
from rankmath import groups
from rankmath.duels.disputed_pairs import MOST_QUERIES, attention, attention_gaps, draw_disputed_pairs
from rankmath.duels.standing import DEFAULT_MARGIN, POWER_QUANTILE, follow
from rankmath.intervals import NORMAL_QUANTILE
from rankmath.metrics import bradley_terry, fusion, measures
from rankmath.simulation.campaigns import GradedQueries
from training.simulation.graded_files import read_graded_files

DEPTH, NOISE, POWER = 10, 0.6, 0.8
PEER_QUERIES, MOST_PEER_ANSWERS = 20_000, 200_000
Annotators = Callable[[np.ndarray, np.random.Generator], np.ndarray]


class Match(NamedTuple):
    """Two rankings of one set, the better first."""

    name: str
    grades: np.ndarray
    offsets: np.ndarray
    first: np.ndarray
    second: np.ndarray
    gap: float


class Ending(NamedTuple):
    outcome: str
    answers: int
    queries: int


def careful(gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return honest_votes(gaps, NOISE, rng)


def one_careless(gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One of a team of three answers at random."""
    return np.where(rng.random(len(gaps)) < 1 / 3, rng.integers(0, 3, len(gaps)) / 2, careful(gaps, rng))


def leaning_left(gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whatever is on the left looks a grade better. Sides are shuffled, as at the desk."""
    return careful(gaps + rng.choice([-1, 1], len(gaps)), rng)


def make_rankings(data: GradedQueries, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """What a team might compare. Each half of the queries is scored by models of the other half."""
    names = ("best feature", "fusion", "200 answers", "2,000 answers", "all grades", "trees")
    rankings = {name: np.zeros(len(data.grades)) for name in names}
    half = data.folds(2)
    for scored in (half == 0, half == 1):
        train, test = data.take(~scored), data.take(scored)
        rows = groups.spread(scored, data.offsets)
        best = fusion.best_features(train.features, train.grades, train.offsets)[:3]
        columns = np.column_stack([merit.direction * test.features[:, merit.column] for merit in best])
        rankings["best feature"][rows] = np.nan_to_num(columns[:, 0], nan=-1e30)
        rankings["fusion"][rows] = fusion.reciprocal_rank_fusion(columns, test.offsets)
        settings = {"all grades": {"grades": train.grades}, "trees": {"grades": train.grades}}
        left, right = ring_pairs(train.offsets, 2, rng)
        for count in (200, 2000):
            asked = rng.permutation(len(left))[:count]
            votes = careful(train.grades[left[asked]] - train.grades[right[asked]], rng)
            settings[f"{count:,} answers"] = {"pairs": rankmath.vote_pairs(left[asked], right[asked], votes)}
        for name, labels in settings.items():
            kind = "lambdamart" if name == "trees" else "ranknet"
            ranker = rankmath.fit(train.features, train.offsets, kind=kind, **labels).ranker
            rankings[name][rows] = ranker.predict(test.features, test.offsets)
    return rankings if data.lean is None else rankings | {"BM25": data.lean}


def make_matches(folder: Path, name: str) -> list[Match]:
    """Every two rankings of the set whose gap in NDCG@10 is from 0.01 to 0.1."""
    data = read_graded_files([folder / name / file for file in FILES[name]])
    rankings = make_rankings(data, np.random.default_rng(0)).values()
    scored = [(scores, np.nanmean(measures.ndcg(scores, data.grades, data.offsets))) for scores in rankings]
    return [
        Match(name, data.grades, data.offsets, first, second, float(ahead - behind))
        for (first, ahead), (second, behind) in itertools.permutations(scored, 2)
        if 0.01 <= ahead - behind <= 0.1
    ]


def duels(
    match: Match,
    count: int,
    queries: int,
    rng: np.random.Generator,
    annotators: Annotators = careful,
    equal: bool = False,
) -> list[Ending]:
    """`equal` swaps the rankings on each query by the toss of a coin, and lets no duel end as `same`."""
    gaps = attention_gaps(match.first, match.second, match.offsets, DEPTH)
    grades, disputed = match.grades[gaps != 0], groups.take_rows(match.offsets, gaps != 0)
    gaps, endings = gaps[gaps != 0], []
    for _ in range(count):
        rows, offsets = groups.take_queries(disputed, rng.integers(0, len(disputed) - 1, queries))
        sides = groups.spread(rng.choice([-1, 1], queries), offsets) if equal else 1
        pairs = draw_disputed_pairs(gaps[rows] * sides, offsets, rng.random((queries, 3)))
        votes = annotators(grades[rows[pairs.first]] - grades[rows[pairs.second]], rng)
        course = follow(2 * votes - 1, np.zeros(len(votes), dtype=bool), pairs.query)
        outcomes = course.outcomes(0 if equal else DEFAULT_MARGIN)
        end = np.argmax(outcomes != "open")
        endings.append(Ending(outcomes[end], course.answered[end], course.queries[end]))
    return endings


def fixed_tests(match: Match, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Answers and queries for 80% power: by 1.5 pairs for each candidate of both top tens, and by grades."""
    near_top = sum(attention(scores, match.offsets, DEPTH) for scores in (match.first, match.second)) > 0
    offsets = groups.take_rows(match.offsets, near_top)
    rows, offsets = groups.take_queries(offsets, np.arange(PEER_QUERIES) % (len(offsets) - 1))
    rows = np.flatnonzero(near_top)[rows]
    lots, query = rng.random(len(rows)), groups.query_of_rows(offsets)
    pooled = np.zeros(len(rows), dtype=bool)
    for scores in (match.first, match.second):
        pooled[np.lexsort((lots, -scores[rows], query))[groups.positions(offsets) < DEPTH]] = True
    rows, offsets = rows[pooled], groups.take_rows(offsets, pooled)
    grades = match.grades[rows]

    (left, right), (more_left, more_right) = ring_pairs(offsets, 1, rng), ring_pairs(offsets, 1, rng)
    left, right = np.append(left, more_left[::2]), np.append(right, more_right[::2])
    votes = rankmath.vote_pairs(left, right, careful(grades[left] - grades[right], rng))
    given = np.clip(np.round(grades + rng.normal(0, NOISE / np.sqrt(2), len(rows))), 0, grades.max())

    needs = []
    inferred = bradley_terry.preference_grades(votes, offsets).grades
    for labels, answers in ((inferred, len(left)), (given, len(rows))):
        first, second = (measures.ndcg(s[rows], labels, offsets) for s in (match.first, match.second))
        leads, each = np.nan_to_num(first - second), answers / PEER_QUERIES
        queries = ((NORMAL_QUANTILE + POWER_QUANTILE) * leads.std() / max(leads.mean(), 1e-9)) ** 2
        queries = min(queries, MOST_PEER_ANSWERS / each)
        needs.append((queries * each, queries))
    return needs


class Cost(NamedTuple):
    """What 80% power takes. A duel that falls short of it is charged its own answers and the other way's."""

    reached: bool
    wrong: float
    duel: np.ndarray  # answers within which it is right, answers spent on average until then, and queries
    pools: tuple[float, float]
    grades: tuple[float, float]

    def saving(self, peer: float, column: int) -> float:
        return peer / (self.duel[column] + (0 if self.reached else peer))


def cost_of(match: Match, count: int, rng: np.random.Generator) -> Cost:
    outcomes, answers, queries = map(np.array, zip(*duels(match, count, MOST_QUERIES, rng), strict=True))
    enough = np.quantile(np.where(outcomes == "better", answers, np.inf), POWER, method="inverted_cdf")
    within = min(enough, answers.max())
    duel = np.array([within, np.minimum(answers, within).mean(), queries[answers == within].mean()])
    return Cost(bool(np.isfinite(enough)), np.mean(outcomes == "worse"), duel, *fixed_tests(match, rng))


def cost_row(label: str, costs: list[Cost]) -> str:
    def mean(values: list[float]) -> float:
        return float(np.exp(np.log(values).mean()))

    reached = [cost for cost in costs if cost.reached]
    cells = [label, f"{len(reached)} of {len(costs)}"]
    for needs in ([c.duel[::2] for c in reached], [c.pools for c in reached], [c.grades for c in reached]):
        answers, queries = (mean(list(column)) for column in zip(*needs, strict=True))
        cells.append(f"{answers:,.0f} ({queries:,.0f})")
    for column in (0, 1):
        pools, grades = (
            mean([cost.saving(getattr(cost, peer)[0], column) for cost in costs])
            for peer in ("pools", "grades")
        )
        cells.append(f"{pools:.1f} and {grades:.1f}")
    return f"| {' | '.join(cells)} | {np.mean([cost.wrong for cost in costs]):.1%} |"


def print_costs(matches: list[Match], count: int, rng: np.random.Generator) -> None:
    costs = [(match.name, cost_of(match, count, rng)) for match in matches]
    print("| Set | Reach 80% | Duel: answers (queries) | Pools | Grades | Saving on pools and grades", end="")
    print(" | By answers spent | Wrong verdicts |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in dict(costs):
        print(cost_row(f"`{name}`", [cost for own, cost in costs if own == name]))
    print(cost_row("All", [cost for _, cost in costs]), flush=True)


def print_few_queries(matches: list[Match], count: int, rng: np.random.Generator) -> None:
    matches = [match for match in matches if match.gap >= 0.03]
    print(f"\n| Queries ({len(matches)} gaps of 0.03 or more) | Right | Wrong | Mean answers |")
    print("|--:|--:|--:|--:|")
    for queries in (60, 250, 1000):
        endings = [ending for match in matches for ending in duels(match, count, queries, rng)]
        outcomes, answers, _ = map(np.array, zip(*endings, strict=True))
        right, wrong = np.mean(outcomes == "better"), np.mean(outcomes == "worse")
        print(f"| {queries:,} | {right:.0%} | {wrong:.1%} | {answers.mean():,.0f} |", flush=True)


def print_false_verdicts(matches: list[Match], count: int, rng: np.random.Generator) -> None:
    print(f"\n| Equal rankings called different, of {count * len(matches):,} | 30 queries | 300 | 5,000 |")
    print("|---|--:|--:|--:|")
    for annotators in (careful, one_careless, leaning_left):
        rates = []
        for queries in (30, 300, MOST_QUERIES):
            endings = [e for match in matches for e in duels(match, count, queries, rng, annotators, True)]
            rates.append(f"{np.mean([ending.outcome != 'exhausted' for ending in endings]):.1%}")
        print(f"| {annotators.__name__.replace('_', ' ').capitalize()} | {' | '.join(rates)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each set")
    parser.add_argument("--sets", nargs="+", choices=list(FILES), default=list(FILES))
    parser.add_argument("--duels", type=int, default=100, help="for each two rankings")
    parser.add_argument("--cache", type=Path, help="a file that keeps the rankings for the next run")
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "rankproj.settings"
    if options.cache and options.cache.exists():
        matches = pickle.loads(options.cache.read_bytes())
    else:
        matches = [match for name in options.sets for match in make_matches(options.folder, name)]
    if options.cache:
        options.cache.write_bytes(pickle.dumps(matches))
    rng = np.random.default_rng(0)
    print_costs(matches, options.duels, rng)
    print_few_queries(matches, options.duels // 2, rng)
    print_false_verdicts(matches, options.duels // 2, rng)


if __name__ == "__main__":
    main()
