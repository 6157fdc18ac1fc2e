"""How many answers guided pairs save under defaults, on four public sets with simulated annotators.

Guided pairs train the default model. Each other way of choosing pairs gets whichever trainer suits it best on
each set, in hindsight. All have the same current ranking, as a feature and as the model's starting point.
The saving is how many times fewer answers guided pairs need for the NDCG@10 that another way reaches at 400,
800 and 1,600. Intervals are 95%, by a bootstrap over queries and seeds.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from joblib import Memory

from benchmarks.public_sets import parser_of, print_table, ranked_by, read_sets
from rankmath.fitting import trials
from rankmath.simulation.campaigns import Arm, GradedQueries, SimulatedAnnotator
from rankmath.simulation.experiments import Curves, simulate
from rankmath.simulation.savings import savings
from training.simulation.curves import NAMES, curves_svg, interval

BUDGETS, TARGETS = (50, 100, 200, 400, 800, 1600), (400, 800, 1600)
BASELINES: tuple[Arm, ...] = ("top", "plain", "random")
# The kind, and whether it keeps the product's lean to heavy penalties, which can hold random pairs back.
TRAINERS = {"auto": ("auto", True), "linear": ("ranknet", True), "linear, least loss": ("ranknet", False)}
# The column of BM25 on the whole document. The other sets are ranked by their best feature.
BM25 = {"mq2008": 24, "mslr-sample": 109}
# A project gives this share of all effort to held-out queries by default.
HELD_OUT_EFFORT = 0.25


def one_seed(
    data: GradedQueries, annotator: SimulatedAnnotator, arm: Arm, trainer: str, folds: int, seed: int
) -> Curves:
    kind, leaning = TRAINERS[trainer]
    with mock.patch.object(trials, "_SLACK", trials._SLACK if leaning else 0.0):
        return simulate(
            data, annotator, BUDGETS, arms=[arm], kind=kind, folds=folds, seeds=[seed], processes=1
        )


def curves_of(data: GradedQueries, arm: Arm, trainer: str, options: argparse.Namespace) -> np.ndarray:
    """(The mean curve, then each bootstrap draw) × budgets."""
    run = Memory(options.cache, verbose=0).cache(one_seed)
    annotator = SimulatedAnnotator(options.asking, options.noise)
    count = options.seeds if arm == "guided" else options.baseline_seeds
    seeds = range(options.first_seed, options.first_seed + count)
    runs = [run(data, annotator, arm, trainer, options.folds, seed) for seed in seeds]
    curves = replace(runs[0], ndcg={arm: np.concatenate([one.ndcg[arm] for one in runs])})
    return np.vstack([curves.mean[arm], curves.resampled[arm]])


def level(curves: np.ndarray) -> float:
    return float(curves[0, np.isin(BUDGETS, TARGETS)].mean())


def ratios(guided: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """(The mean, then each draw) × targets. A level that is never reached counts as twice the last budget."""
    budgets = (*BUDGETS, 2 * BUDGETS[-1])
    guided, baseline = (np.column_stack([curves, curves[:, -1]]) for curves in (guided, baseline))
    return np.array([savings(budgets, *both, TARGETS) for both in zip(guided, baseline, strict=True)])


def with_held_out(ratio: np.ndarray) -> np.ndarray:
    """Both arms buy as many held-out judgments as go with the baseline's budget."""
    held_out = HELD_OUT_EFFORT / (1 - HELD_OUT_EFFORT)
    return (1 + held_out) / (1 / ratio + held_out)


def summary(ratio: np.ndarray) -> str:
    means = np.exp(np.log(ratio).mean(axis=1))
    low, high = interval(means[1:])
    return f"{means[0]:.1f} ({low:.1f} to {high:.1f})"


def savings_row(label: str, results: list[dict[Arm, np.ndarray]], baselines: list[np.ndarray]) -> list[str]:
    by_set = [ratios(own["guided"], baseline) for own, baseline in zip(results, baselines, strict=True)]
    each = (f"{np.exp(np.log(with_held_out(ratio[0])).mean()):.1f}" for ratio in by_set)
    return [label, *each, summary(with_held_out(np.hstack(by_set))), summary(np.hstack(by_set))]


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--seeds", type=int, default=2, help="of guided pairs")
    parser.add_argument("--baseline-seeds", type=int, default=2)
    parser.add_argument("--asking", choices=["better", "how_much", "grade"], default="better")
    parser.add_argument("--noise", type=float, default=0.6)
    parser.add_argument("--baselines", nargs="+", choices=BASELINES, default=BASELINES)
    parser.add_argument("--no-auto", nargs="+", choices=list(NAMES), default=[], help="arms; far quicker")
    parser.add_argument("--chart", type=Path, default=Path("docs/fewer-labels.svg"))
    options = parser.parse_args()
    trainers, results = {arm: list(TRAINERS)[arm in options.no_auto :] for arm in NAMES}, []
    for name, (data, merits) in read_sets(options).items():
        data = ranked_by(data, BM25[name], 1) if name in BM25 else ranked_by(data, *merits[0][:2])
        own: dict[Arm, np.ndarray] = {"guided": curves_of(data, "guided", trainers["guided"][0], options)}
        for arm in options.baselines:
            own[arm] = max((curves_of(data, arm, trainer, options) for trainer in trainers[arm]), key=level)
        results.append(own)
        rows = [[NAMES[arm], *(f"{value:.3f}" for value in curves[0])] for arm, curves in own.items()]
        print_table([f"NDCG@10 on {name}", *(f"{budget:,}" for budget in BUDGETS)], rows)

    strongest = [max((own[arm] for arm in options.baselines), key=level) for own in results]
    rows = [savings_row("The strongest on each set", results, strongest)]
    rows += [savings_row(NAMES[arm], results, [own[arm] for own in results]) for arm in options.baselines]
    print_table(["Saving over", *options.sets, "Geometric mean", "Training answers alone"], rows)
    means: dict[str, np.ndarray] = {
        arm: np.mean([own[arm][0] for own in results], axis=0) for arm in results[0]
    }
    options.chart.write_bytes(
        curves_svg(list(BUDGETS), means, f"NDCG@10, mean of {len(results)} public sets")
    )


if __name__ == "__main__":
    main()
