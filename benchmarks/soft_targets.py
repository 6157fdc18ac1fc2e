"""Soft targets beside majority votes that drop ties: the same votes, features and linear RankNet.

The majority arm keeps a pair only where one side has more votes than the other side and than "tie", and
trains it at target 1 and weight 1. Figures are on held-out queries, over five folds, repeated.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

import rankmath
from benchmarks.crowds import generated_world, honest_votes, ring_pairs
from benchmarks.graded_data import Graded, ingest, read_letor, seeded_folds
from rankmath import Pairs
from rankmath.intervals import paired_test
from rankmath.metrics import measures
from rankmath.metrics.bradley_terry import preference_grades
from rankmath.metrics.calibration import log_loss, pairwise_accuracy

# Votes a pair, and the deviation of the noise that simulated annotators add to a grade gap.
CROWDS = ((1, 0.6), (3, 0.6), (5, 1.2))


def soft(votes: Pairs) -> Pairs:
    return rankmath.vote_pairs(votes.a, votes.b, votes.target)


def majority(votes: Pairs) -> Pairs:
    pairs = soft(votes)
    ties = rankmath.vote_pairs(
        np.minimum(votes.a, votes.b), np.maximum(votes.a, votes.b), votes.target == 0.5
    )
    wins = pairs.target - ties.target / 2
    losses = 1 - ties.target - wins
    clear = (np.abs(wins - losses) > 1e-9) & (np.maximum(wins, losses) > ties.target + 1e-9)
    return Pairs(pairs.a, pairs.b, (wins > losses) * 1.0, np.ones(len(pairs))).take(clear)


def out_of_fold(data: Graded, pairs: Pairs, seed: int) -> np.ndarray:
    folds = rankmath.groups.spread(seeded_folds(len(data.offsets) - 1, seed), data.offsets)
    scores = np.empty(len(folds))
    for fold in range(5):
        training = pairs.take(folds[pairs.a] != fold)
        ranker = rankmath.fit(data.features, data.offsets, pairs=training, kind="ranknet", seed=seed).ranker
        scores[folds == fold] = ranker.predict(data.features, data.offsets)[folds == fold]
    return scores


def compare(name: str, data: Graded, make_votes: Callable[[int], Pairs], repeats: int) -> str:
    ndcg, accuracy, loss = ([[], []] for _ in range(3))
    for seed in range(repeats):
        votes = make_votes(seed)
        for arm, targets in enumerate((soft, majority)):
            scores = out_of_fold(data, targets(votes), seed)
            ndcg[arm].append(measures.ndcg(scores, data.grades, data.offsets))
            accuracy[arm].append(pairwise_accuracy(scores, votes, data.offsets).mean)
            loss[arm].append(log_loss(scores, votes, data.offsets).mean)
    test = paired_test(*np.mean(ndcg, axis=1))
    pairs = [" / ".join(f"{np.nanmean(arm):.3f}" for arm in figure) for figure in (ndcg, accuracy, loss)]
    lead = f"{test.difference:+.4f} ({test.low:+.4f} to {test.high:+.4f})"
    return f"| {name} | {pairs[0]} | {lead} | {pairs[1]} | {pairs[2]} |"


def simulated(data: Graded, pair_count: int, overlap: int, noise: float) -> Callable[[int], Pairs]:
    def make_votes(seed: int) -> Pairs:
        rng = np.random.default_rng(seed)
        left, right = ring_pairs(data.offsets, 1, rng)
        asked = np.repeat(rng.permutation(len(left))[:pair_count], overlap)
        left, right = left[asked], right[asked]
        return Pairs(
            left, right, honest_votes(data.grades[left] - data.grades[right], noise, rng), np.ones(len(left))
        )

    return make_votes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds crowdrag25 and mq2008")
    parser.add_argument("--pairs", type=int, default=1000, help="pairs that simulated annotators are asked")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Votes | NDCG@10, soft / majority | Soft's lead (95% interval) | Pairwise accuracy | Log loss |")
    print("|---|---:|---:|---:|---:|")
    graded = {"generated": Graded(*generated_world(300, np.random.default_rng(0)))}
    if options.data:
        data, votes = ingest(sorted((options.data / "crowdrag25").iterdir()))
        data = data._replace(grades=preference_grades(soft(votes), data.offsets).grades)
        print(compare("crowdrag25, real (preference NDCG)", data, lambda seed: votes, options.repeats))
        graded["mq2008"] = read_letor(sorted((options.data / "mq2008").glob("*.txt")))[0]
    for name, data in graded.items():
        for overlap, noise in CROWDS:
            label = f"{name}, simulated, {overlap} a pair, noise {noise}"
            print(
                compare(label, data, simulated(data, options.pairs, overlap, noise), options.repeats),
                flush=True,
            )


if __name__ == "__main__":
    main()
