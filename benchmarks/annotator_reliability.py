"""Are bad annotators flagged, honest ones spared, and the NDCG that the bad ones cost won back?

Simulated annotators give 50 votes each, two votes to a candidate, and pairs repeat only by chance.
A linear RankNet is fitted to their votes and scored on true grades. The cost of the bad annotators is the
NDCG lost by adding their votes to the honest ones.
"""

import argparse
from typing import NamedTuple

import numpy as np

from benchmarks.crowds import BAD_HABITS, crowd_answers, crowd_habits, generated_world, ring_pairs
from rankmath import groups, intervals
from rankmath.annotators.reliability import annotator_reliability
from rankmath.fitting import newton
from rankmath.fitting.losses import RankNet
from rankmath.fitting.soft_targets import vote_pairs
from rankmath.metrics import measures

ANSWERS_EACH = 50
TEST_QUERIES = 1000
PENALTY = 30.0


class Outcome(NamedTuple):
    bad_flagged: float
    honest_flagged: float
    honest_only: float
    unweighted: float
    weighted: float


def trial(
    annotators: int, bad: tuple[str, ...], seed: int, gold_share: float = 0.0, rounds: int = 2
) -> Outcome:
    rng = np.random.default_rng(seed)
    queries = annotators * ANSWERS_EACH // (20 * rounds)
    world = generated_world(queries + TEST_QUERIES, rng)
    offsets = world.offsets[: queries + 1]
    held_rows, held_offsets = groups.take_queries(world.offsets, np.arange(TEST_QUERIES) + queries)
    habits = crowd_habits(annotators, bad)
    answers = crowd_answers(world.grades, ring_pairs(offsets, rounds, rng), habits, rng, gold_share)
    found = annotator_reliability(answers, annotators)

    def ndcg(weight: np.ndarray) -> float:
        pairs = vote_pairs(answers.left, answers.right, answers.value, weight[answers.annotator])
        fitted = newton.minimize(world.features[: offsets[-1]], RankNet(pairs, offsets[-1]), PENALTY, None)
        scores = world.features[held_rows] @ fitted.weights
        return float(np.nanmean(measures.ndcg(scores, world.grades[held_rows], held_offsets)))

    honest, flagged = habits == "honest", found.flag != ""
    return Outcome(
        flagged[~honest].mean() if bad else np.nan,
        flagged[honest].mean(),
        *(ndcg(weight) for weight in (honest * 1.0, np.ones(annotators), found.weight)),
    )


def small_team(habits: tuple[str, ...], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Who is flagged, and who should be, after 480 votes in all. A weak ranking came with the data."""
    rng = np.random.default_rng(seed)
    world, team = generated_world(12, rng), np.array(habits)
    answers = crowd_answers(world.grades, ring_pairs(world.offsets, 2, rng), team, rng)
    return annotator_reliability(answers, len(team), world.features[:, 0]).flag != "", team != "honest"


def print_small_teams(seeds: int) -> None:
    print("\n| Team | Reversed flagged | Random flagged | Honest flagged |\n" + "|---" * 4 + "|")
    for size in range(2, 6):
        shares, honest = [], []
        for habit in ("reversed", "random", "honest"):
            runs = [small_team((habit, *["honest"] * (size - 1)), seed) for seed in range(seeds)]
            flagged, bad = np.array(runs).transpose(1, 0, 2)
            shares += [flagged[bad].mean()] if bad.any() else []
            honest += flagged[~bad].tolist()
        print(f"| {size} | {' | '.join(f'{share:.1%}' for share in [*shares, np.mean(honest)])} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--annotators", type=int, default=40)
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    crowds = {
        "30% of all three kinds": (BAD_HABITS, 0.0, 2),
        **{f"30% {habit}": ((habit,), 0.0, 2) for habit in BAD_HABITS},
        "30% of all three kinds, one answer in ten gold": (BAD_HABITS, 0.1, 2),
        "30% of all three kinds, one vote to a candidate": (BAD_HABITS, 0.0, 1),
        "everyone honest": ((), 0.0, 2),
    }
    print("| Crowd | Bad flagged | Honest flagged | NDCG@10, honest votes only | Unweighted | Weighted "
          "| Gain from weights (95% interval) | Won back |")  # fmt: skip
    print("|---" * 8 + "|")
    for name, (bad, gold, rounds) in crowds.items():
        runs = np.array([trial(options.annotators, bad, seed, gold, rounds) for seed in range(options.seeds)])
        mean, gain = Outcome(*runs.mean(axis=0)), intervals.paired_test(runs[:, -1], runs[:, -2])
        cells = [
            f"{mean.bad_flagged:.1%}" if bad else "",
            f"{mean.honest_flagged:.1%}",
            *(f"{value:.4f}" for value in mean[2:]),
            f"{gain.difference:+.4f} ({gain.low:+.4f} to {gain.high:+.4f})",
            f"{gain.difference / (mean.honest_only - mean.unweighted):.0%}" if bad else "",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print_small_teams(4 * options.seeds)


if __name__ == "__main__":
    main()
