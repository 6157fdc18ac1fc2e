"""What simulated clicks teach on four public sets, alone and beside simulated people.

The logged order is a middling feature's. The trainer is never told how attention falls.
"""

import argparse
from dataclasses import replace

import numpy as np
from joblib import Memory

from benchmarks.public_sets import parser_of, print_table, read_sets
from benchmarks.weak_evidence import Sets, lead, mean_ndcg, ndcg_of, runs_of, three_rankings
from rankmath import Preferences, fit, groups
from rankmath.clicks.attention import Showings, estimate_attention
from rankmath.clicks.preferences import Rates, click_grades, click_pairs
from rankmath.fitting.kinds import Settings
from rankmath.fitting.training import run_trials
from rankmath.pairs import Pairs
from rankmath.simulation.campaigns import Campaign, GradedQueries, SimulatedAnnotator
from rankmath.simulation.visitors import PAGE, appeal_of, simulate_clicks
from rankmath.ties import mean_ranks

SEARCHES = 200_000
BUDGETS = (50, 200, 800)
_POSITIONS = np.arange(1, PAGE + 1)
# How attention falls, and by how many places a result drifts.
LOGS = {
    "1/k, order varies": (1 / _POSITIONS, 1.0),
    "1/k, order fixed": (1 / _POSITIONS, 0.0),
    "1/√k, order fixed": (_POSITIONS**-0.5, 0.0),
    "0.7ᵏ⁻¹, order varies": (0.7 ** (_POSITIONS - 1), 1.0),
}


def log_of(data: GradedQueries, appeal: np.ndarray, name: str, seed: int) -> Showings:
    assert data.current is not None
    attention, drift = LOGS[name]
    return simulate_clicks(appeal, -data.current, data.offsets, attention, SEARCHES, drift=drift, seed=seed)


def source_of(log: Showings, data: GradedQueries, *, corrected: bool = True) -> Preferences:
    attention = estimate_attention(log, PAGE).share if corrected else np.ones(PAGE)
    looks = np.bincount(log.result, log.shown * attention[log.position - 1], len(data.grades))
    clicks = np.bincount(log.result, log.clicks, len(data.grades))
    rates = Rates(looks, clicks, clicks)
    return Preferences(
        "Clicks", "clicks", click_pairs(rates, data.offsets), click_grades(rates, data.offsets)
    )


def alone_run(data: GradedQueries, held: np.ndarray, kind: str, logs: list[str], seed: int) -> np.ndarray:
    """Logs × the NDCG of (the logged order, raw click rates, corrected ones, every grade)."""
    train, test = data.take(~held), data.take(held)
    assert test.current is not None

    def ndcg(**labels: object) -> float:
        ranker = fit(train.features, train.offsets, twins=train.twins, kind=kind, **labels).ranker
        return mean_ndcg(ranker.predict(test.features, test.offsets), test)

    logged, graded, rows = mean_ndcg(test.current, test), ndcg(grades=train.grades), []
    for name in logs:
        log = log_of(train, appeal_of(train.grades), name, seed)
        sources = (source_of(log, train, corrected=corrected) for corrected in (False, True))
        rows.append([logged, *(ndcg(pairs=Pairs.empty(), sources=[one]) for one in sources), graded])
    return np.array(rows)


def appeals(data: GradedQueries, useless: int, seed: int) -> dict[str, np.ndarray]:
    places = mean_ranks(data.features[:, useless], data.offsets)
    bait = 1 - places / groups.spread(np.diff(data.offsets), data.offsets)
    return {
        "honest": appeal_of(data.grades),
        "random": np.random.default_rng(seed).permutation(appeal_of(data.grades)),
        "reversed": appeal_of(data.grades.max() - data.grades),
        "drawn by a useless feature": appeal_of(3 * bait),
    }


def people_run(data: GradedQueries, useless: int, held: np.ndarray, seed: int) -> dict[str, list[float]]:
    """The NDCG at each budget: of people alone, and beside each kind of clicks."""
    train, test, settings = data.take(~held), data.take(held), Settings(kind="ranknet")
    campaign, sources = Campaign(train, SimulatedAnnotator(), "guided", seed), {}
    for name, appeal in appeals(train, useless, seed).items():
        source = source_of(log_of(train, appeal, next(iter(LOGS)), seed), train)
        sources[name] = source, run_trials(campaign.dataset().labelled(source.pairs, source.grades), settings)
    found: dict[str, list[float]] = {name: [] for name in ("alone", *sources)}
    for budget in BUDGETS:
        campaign.ask_until(budget)
        people = campaign.dataset()
        trials = run_trials(people, settings)
        found["alone"].append(ndcg_of(people, [trials], settings, test))
        for name, (source, own) in sources.items():
            found[name].append(ndcg_of(replace(people, sources=(source,)), [trials, own], settings, test))
    return found


def print_alone(sets: Sets, options: argparse.Namespace) -> None:
    run, runs = Memory(options.cache, verbose=0).cache(alone_run), runs_of(options, options.seeds)
    logs, found = list(LOGS)[: options.logs], []
    for one in sets.values():
        data = three_rankings(*one)["Weak"]
        folds = data.folds(options.folds)
        found.append(np.mean([run(data, folds == f, options.model, logs, seed) for f, seed in runs], axis=0))
    rows = []
    for name, figures in zip(logs, np.array(found).transpose(1, 0, 2), strict=True):
        logged, raw, corrected, graded = figures.T
        closed = [(ndcg - logged) / (graded - logged) for ndcg in (raw, corrected)]
        cells = (f"{one:.3f} → {other:.3f}" for one, other in zip(raw, corrected, strict=True))
        rows.append([name, *cells, " → ".join(f"{share.mean():.0%}" for share in closed)])
    rows.insert(0, ["The logged order", *(f"{one:.3f}" for one in logged), "0%"])
    rows.append(["Every grade", *(f"{one:.3f}" for one in graded), "100%"])
    print_table(["NDCG@10, raw → corrected", *sets, "Gap closed"], rows)


def print_with_people(sets: Sets, options: argparse.Namespace) -> None:
    run, runs, found = Memory(options.cache, verbose=0).cache(people_run), runs_of(options, options.seeds), []
    for graded, merits in sets.values():
        data = three_rankings(graded, merits)["Weak"]
        found.append([run(data, merits[-1].column, data.folds(options.folds) == f, seed) for f, seed in runs])
    # Each is budgets × sets × runs.
    ndcg = {
        name: np.array([[one[name] for one in own] for own in found]).transpose(2, 0, 1)
        for name in found[0][0]
    }
    alone = ndcg.pop("alone")
    rows = [["People alone", *(f"{one.mean():.3f}" for one in alone)]]
    rows += [[f"Lead with clicks: {name}", *map(lead, own - alone)] for name, own in ndcg.items()]
    print_table(["NDCG@10 after", *(f"{budget:,}" for budget in BUDGETS)], rows)


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--model", default="ranknet", help="for clicks alone")
    parser.add_argument("--logs", type=int, default=len(LOGS), help="how many of the kinds of log to try")
    parser.add_argument("--only", choices=["alone", "people"])
    options = parser.parse_args()
    sets = read_sets(options)
    if options.only != "people":
        print_alone(sets, options)
    if options.only != "alone":
        print_with_people(sets, options)


if __name__ == "__main__":
    main()
