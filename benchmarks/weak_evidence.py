"""What the current ranking and a simulated model judge add to simulated people, on four public sets.

Pairs are guided. At each budget the same answers train a model with the weak evidence and one without it.
"""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np
from joblib import Memory

from benchmarks.public_sets import parser_of, print_table, ranked_by, read_sets
from rankmath import Preferences, grade_pairs, groups
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.kinds import Settings
from rankmath.fitting.training import Trials, finish, run_trials
from rankmath.intervals import mean_interval
from rankmath.metrics import measures
from rankmath.metrics.fusion import FeatureMerit
from rankmath.simulation.campaigns import Campaign, GradedQueries, SimulatedAnnotator
from rankmath.ties import mean_ranks

BUDGETS = (50, 100, 200, 800)
JUDGE_BUDGETS = (50, 200, 800)
JUDGE_NOISE, JUDGE_PAIRS = 0.7, 30_000
# A judge grades every training candidate: the grade times the first number, plus a useless feature
# (standardised) times the second, plus noise.
JUDGES = {
    "fair, slightly biased": (1, 0.12),
    "fair, strongly biased": (1, 0.25),
    "random": (0, 0),
    "reversed": (-1, 0),
    "loves one useless feature": (0, 1),
}
Sets = dict[str, tuple[GradedQueries, list[FeatureMerit]]]


def ndcg_of(data: Dataset, trials: list[Trials], settings: Settings, test: GradedQueries) -> float:
    ranker = finish(data, [""] * data.features.shape[1], settings, trials).ranker
    return mean_ndcg(ranker.predict(test.features, test.offsets), test)


def mean_ndcg(scores: np.ndarray, test: GradedQueries) -> float:
    return float(np.nanmean(measures.ndcg(scores, test.grades, test.offsets)))


def ranking_run(data: GradedQueries, held: np.ndarray, budgets: tuple[int, ...], seed: int) -> np.ndarray:
    """Budgets × the NDCG of (the current ranking, people alone, the default model)."""
    campaign, test = Campaign(data.take(~held), SimulatedAnnotator(), "guided", seed), data.take(held)
    assert test.current is not None
    rows, settings = [], Settings()
    for budget in budgets:
        campaign.ask_until(budget)
        both = campaign.dataset().paired()
        trials = [run_trials(both, settings)]
        models = (ndcg_of(one, trials, settings, test) for one in (replace(both, current=None), both))
        rows.append([mean_ndcg(test.current, test), *models])
    return np.array(rows)


def judge_run(data: GradedQueries, useless: int, held: np.ndarray, seed: int) -> np.ndarray:
    """Budgets × the NDCG of (people alone, people with twice the answers, then people with each judge)."""
    train, test, settings = data.take(~held), data.take(held), Settings(kind="ranknet")
    taste = groups.centered(mean_ranks(train.features[:, useless], train.offsets), train.offsets)
    taste /= groups.spread(np.diff(train.offsets), train.offsets) / 12**0.5
    rng, judges = np.random.default_rng(seed), []
    campaign = Campaign(train, SimulatedAnnotator(), "guided", seed)
    for name, (insight, bias) in JUDGES.items():
        seen = np.round(insight * train.grades + bias * taste + rng.normal(0, JUDGE_NOISE, len(taste)))
        limit = max(JUDGE_PAIRS // len(train.twins), 1)
        source = Preferences(
            name, "judge", grade_pairs(np.arange(len(seen)), seen, train.offsets, limit=limit), seen
        )
        judges.append((source, run_trials(campaign.dataset().labelled(source.pairs, seen), settings)))
    rows = []
    for budget in JUDGE_BUDGETS:
        campaign.ask_until(budget)
        people = campaign.dataset()
        trials = run_trials(people, settings)
        helped = [ndcg_of(replace(people, sources=(s,)), [trials, own], settings, test) for s, own in judges]
        campaign.ask_until(2 * budget)
        more = campaign.dataset()
        doubled = ndcg_of(more, [run_trials(more, settings)], settings, test)
        rows.append([ndcg_of(people, [trials], settings, test), doubled, *helped])
    return np.array(rows)


def lead(differences: np.ndarray) -> str:
    """Of sets × runs. The interval is over runs, and leaves out the luck of the queries."""
    found = mean_interval(differences.mean(axis=0))
    return f"{found.mean:+.3f} ± {found.high - found.mean:.3f}"


def runs_of(options: argparse.Namespace, seeds: int) -> list[tuple[int, int]]:
    """Each run's fold and seed."""
    every = product(range(options.first_seed, options.first_seed + seeds), range(options.folds))
    return [(fold, seed * options.folds + fold) for seed, fold in every]


def three_rankings(data: GradedQueries, merits: list[FeatureMerit]) -> dict[str, GradedQueries]:
    """The best feature, the one nearest a third of the way from chance to that, and the best upside down."""
    best, chance = merits[0], np.nanmean(measures.chance_ndcg(data.grades, data.offsets))
    weak = min(merits, key=lambda merit: abs(merit.ndcg - (2 * chance + best.ndcg) / 3))
    return {
        "Good": ranked_by(data, best.column, best.direction),
        "Weak": ranked_by(data, weak.column, weak.direction),
        "Reversed": ranked_by(data, best.column, -best.direction),
    }


def print_rankings(sets: Sets, options: argparse.Namespace) -> None:
    run, rows = Memory(options.cache, verbose=0).cache(ranking_run), []
    rankings = [three_rankings(*one) for one in sets.values()]
    for name in rankings[0]:
        cells: dict[str, list[str]] = {"people alone": [], "default model": [], "lead over the better": []}
        for budgets, seeds in ((BUDGETS[:3], options.seeds), (BUDGETS[3:], options.slow_seeds)):
            runs, projects = runs_of(options, seeds), [own[name] for own in rankings]
            found = np.array(
                [[run(d, d.folds(options.folds) == f, budgets, s) for f, s in runs] for d in projects]
            )
            for current, alone, default in found.transpose(2, 3, 0, 1):
                better = np.where((current.mean(axis=1) > alone.mean(axis=1))[:, None], current, alone)
                figures = (f"{alone.mean():.3f}", f"{default.mean():.3f}", lead(default - better))
                for row, figure in zip(cells.values(), figures, strict=True):
                    row.append(figure)
        rows += [[f"{name} ({current.mean():.3f}): {label}", *row] for label, row in cells.items()]
    print_table(["Current ranking, and NDCG@10 after", *(f"{budget:,}" for budget in BUDGETS)], rows)


def print_judges(sets: Sets, options: argparse.Namespace) -> None:
    run, runs = Memory(options.cache, verbose=0).cache(judge_run), runs_of(options, options.judge_seeds)
    found = [
        [run(data, merits[-1].column, data.folds(options.folds) == fold, seed) for fold, seed in runs]
        for data, merits in sets.values()
    ]
    alone, doubled, *helped = np.array(found).transpose(3, 2, 0, 1)
    rows = [["People alone", *(f"{one.mean():.3f}" for one in alone)]]
    rows.append(["Lead with twice the answers", *map(lead, doubled - alone)])
    rows += [
        [f"Lead with a judge: {name}", *map(lead, own - alone)]
        for name, own in zip(JUDGES, helped, strict=True)
    ]
    print_table(["NDCG@10 after", *(f"{budget:,}" for budget in JUDGE_BUDGETS)], rows)


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="up to 200 answers")
    parser.add_argument("--slow-seeds", type=int, default=1, help="for more, where `auto` tries every kind")
    parser.add_argument("--judge-seeds", type=int, default=1)
    parser.add_argument("--only", choices=["rankings", "judges"])
    options = parser.parse_args()
    sets = read_sets(options)
    if options.only != "judges":
        print_rankings(sets, options)
    if options.only != "rankings":
        print_judges(sets, options)


if __name__ == "__main__":
    main()
