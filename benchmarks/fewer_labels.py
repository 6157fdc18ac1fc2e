"""Guided against random pairs on four public sets, with simulated annotators.

Both arms have the product's trainer, which cross-validates its penalty and scaling at every budget. The
saving is how many times fewer judgments guided pairs need for the NDCG@10 that random pairs reach at 400, 800
and 1,600. Intervals are 95%, by a bootstrap over queries and seeds.
"""

import argparse
import os
import sys
import time
from pathlib import Path

import numpy as np

from rankmath.simulation.campaigns import ARMS, BUDGETS, GradedQueries, SimulatedAnnotator
from rankmath.simulation.experiments import Curves, simulate
from rankmath.simulation.savings import savings
from training.simulation.curves import curves_svg, interval
from training.simulation.graded_files import read_graded_files

FILES = {
    "mq2008": [f"S{part}.txt" for part in range(1, 6)],
    "mslr-sample": ["train.txt", "test.txt"],
    "lightgbm-example": ["rank.train", "rank.train.query", "rank.test", "rank.test.query"],
    "movies": ["corpus.jsonl.gz", "judgments.tsv.gz"],
}
TARGETS = (400, 800, 1600)
# A project gives this share of all effort to held-out queries by default.
HELD_OUT_EFFORT = 0.25
CASES = {
    "default": ("Which is better, noise 0.6, linear RankNet", SimulatedAnnotator(), "ranknet"),
    "noisy": ("Noise 1.2", SimulatedAnnotator(noise=1.2), "ranknet"),
    "how_much": ("By how much", SimulatedAnnotator("how_much"), "ranknet"),
    "grade": ("Grade each", SimulatedAnnotator("grade"), "ranknet"),
    "auto": ("`auto` as the final learner", SimulatedAnnotator(), "auto"),
}


def ratios(curves: Curves) -> np.ndarray:
    """(The mean curves, then each bootstrap draw) × targets."""
    guided, random = (np.vstack([curves.mean[arm], curves.resampled[arm]]) for arm in ARMS)
    return np.array([savings(curves.budgets, *both, TARGETS) for both in zip(guided, random, strict=True)])


def with_held_out(ratio: np.ndarray) -> np.ndarray:
    """Both arms buy as many held-out judgments as go with the random arm's budget."""
    held_out = HELD_OUT_EFFORT / (1 - HELD_OUT_EFFORT)
    return (1 + held_out) / (1 / ratio + held_out)


def summary(ratio: np.ndarray) -> str:
    means = np.exp(np.log(ratio).mean(axis=1))
    low, high = interval(means[1:])
    return f"{means[0]:.2f} ({low:.2f} to {high:.2f})"


def least_lead(curves: Curves) -> str:
    lead = curves.mean["guided"] - curves.mean["random"]
    low, high = interval(curves.resampled["guided"] - curves.resampled["random"])
    at = int(high.argmin() if high.min() < 0 else lead.argmin())
    return f"{lead[at]:+.3f} ({low[at]:+.3f} to {high[at]:+.3f}) at {curves.budgets[at]:,}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def print_savings(results: dict[str, Curves]) -> None:
    by_set = {name: ratios(curves) for name, curves in results.items()}
    rows = [
        [
            name,
            *(f"{one:.2f}" for one in ratio[0]),
            summary(ratio),
            summary(with_held_out(ratio)),
            least_lead(results[name]),
        ]
        for name, ratio in by_set.items()
    ]
    every = np.hstack(list(by_set.values()))
    by_target = np.exp(np.log([ratio[0] for ratio in by_set.values()]).mean(axis=0))
    rows.append(
        [
            "**Geometric mean**",
            *(f"{one:.2f}" for one in by_target),
            f"**{summary(every)}**",
            summary(with_held_out(every)),
            "",
        ]
    )
    at = [f"At {target:,}" for target in TARGETS]
    print_table(["Set", *at, "Saving", "With held-out labels", "Guided's least lead in NDCG@10"], rows)


def mean_curve(results: dict[str, Curves], arm: str) -> np.ndarray:
    return np.mean([curves.mean[arm] for curves in results.values()], axis=0)


def print_curves(curves: dict[str, np.ndarray]) -> None:
    rows = [[name, *(f"{value:.3f}" for value in curve)] for name, curve in curves.items()]
    print_table(["NDCG@10 after this many screens", *(f"{budget:,}" for budget in BUDGETS)], rows)


def run_case(case: str, sets: dict[str, GradedQueries], options: argparse.Namespace) -> dict[str, Curves]:
    title, annotator, kind = CASES[case]
    count = {"default": options.seeds, "auto": options.auto_seeds}.get(case, options.further_seeds)
    seeds, started = range(options.first_seed, options.first_seed + count), time.perf_counter()
    results = {
        name: simulate(
            data, annotator, BUDGETS, kind=kind, folds=options.folds, seeds=seeds, processes=options.processes
        )
        for name, data in sets.items()
    }
    print(f"{case}: {time.perf_counter() - started:.0f} s", file=sys.stderr)
    runs = f"{count} seeds" if count > 1 else "one seed (so intervals cover queries only)"
    print(f"**{title}.** Simulated annotators, {options.folds} folds, {runs}.\n")
    print_savings(results)
    if case == "default":
        print_curves({f"{name}, {arm}": one.mean[arm] for name, one in results.items() for arm in ARMS})
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each set")
    parser.add_argument("--sets", nargs="+", choices=list(FILES), default=list(FILES))
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=5, help="for the default case")
    parser.add_argument("--further-seeds", type=int, default=2, help="for the other cases")
    parser.add_argument("--auto-seeds", type=int, default=1, help="for `auto`, which is slow")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=-1)
    parser.add_argument(
        "--chart", type=Path, default=Path("docs/fewer-labels.svg"), help="of the default case"
    )
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "rankproj.settings"
    sets = {
        name: read_graded_files([options.folder / name / file for file in FILES[name]])
        for name in options.sets
    }

    means = {}
    for case in options.cases:
        results = run_case(case, sets, options)
        curves = {arm: mean_curve(results, arm) for arm in ARMS}
        means |= {f"{CASES[case][0]}, {arm}": curve for arm, curve in curves.items()}
        if case == "default":
            options.chart.write_bytes(
                curves_svg(list(BUDGETS), curves, f"NDCG@10, mean of {len(sets)} public sets")
            )
    print("**Every case, as the mean over the sets.**\n")
    print_curves(means)


if __name__ == "__main__":
    main()
