"""The neural RankNet beside a batched PyTorch RankNet of the same shape (`pip install torch`).

Both use one thread, AdamW and the same pairs, and score each candidate once a step. Each gets the best of
the same few batch sizes and learning rates. The figure is the training time until held-out NDCG@10 first
comes within 0.003 of the lower of the two best values, on curves averaged over seeds.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import rankmath
from benchmarks.graded_data import Graded, generate, read_letor
from rankmath import groups
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.neural import NetworkLearner
from rankmath.fitting.scaling import fit_scaling
from rankmath.metrics import measures
from rankmath.planning.posterior import ranknet_loss

SETTINGS = list(product((256, 1024, 4096), (0.002, 0.008)))
TOLERANCE = 0.003
Epochs = Iterator[Callable[[np.ndarray], np.ndarray]]


def tiebreak_epochs(data: Dataset, learner: NetworkLearner) -> Epochs:
    for network, _ in learner.epochs(data):
        yield network.score


def torch_epochs(data: Dataset, learner: NetworkLearner) -> Epochs:
    torch.manual_seed(learner.seed)
    rng, (width,) = np.random.default_rng(learner.seed), learner.hidden
    layers = (
        torch.nn.Linear(data.features.shape[1], width),
        torch.nn.ReLU(inplace=True),
        torch.nn.Linear(width, 1),
    )
    model = torch.nn.Sequential(*layers)
    optimizer = torch.optim.AdamW(
        model.parameters(), learner.learning_rate, weight_decay=learner.weight_decay, fused=True
    )
    batches = []
    for batch in learner.batches(data, rng):
        pairs = batch.pairs
        arrays = batch.features, pairs.a, pairs.b, pairs.target.astype("f4"), pairs.weight.astype("f4")
        batches.append(tuple(map(torch.from_numpy, arrays)))

    @torch.no_grad()
    def score(inputs: np.ndarray) -> np.ndarray:
        return model(torch.from_numpy(inputs)).numpy()[:, 0]

    while True:
        for index in rng.permutation(len(batches)):
            inputs, a, b, target, weight = batches[index]
            scores = model(inputs).squeeze(1)
            gaps = scores.index_select(0, a) - scores.index_select(0, b)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(gaps, target, weight, reduction="sum")
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        yield score


def curve(epochs: Epochs, held: Graded, length: int) -> np.ndarray:
    """Seconds of training so far, and held-out NDCG, after each epoch."""
    points, seconds = [], 0.0
    for _ in range(length):
        start = time.process_time()
        score = next(epochs)
        seconds += time.process_time() - start
        points.append((seconds, np.nanmean(measures.ndcg(score(held.features), held.grades, held.offsets))))
    return np.array(points)


def compare(name: str, data: Graded, epochs: int, seeds: int) -> str:
    count = len(data.offsets) - 1
    held_out = np.arange(count) % 5 == 0
    scaling = fit_scaling(data.take(~held_out).features, "query")
    data = data._replace(features=scaling.apply(data.features, data.offsets))
    pairs = rankmath.grade_pairs(np.arange(len(data.grades)), data.grades, data.offsets)
    ordered = groups.reduce(np.maximum, data.grades, data.offsets) > 0
    train = Dataset(data.features, data.offsets, pairs, data.grades, np.arange(count)).take(
        ~held_out & ordered
    )
    held = data.take(held_out)

    def mean_curve(
        trainer: Callable[[Dataset, NetworkLearner], Epochs], rows: int, rate: float
    ) -> np.ndarray:
        learners = (
            NetworkLearner(ranknet_loss, seed, learning_rate=rate, batch_rows=rows) for seed in range(seeds)
        )
        return np.mean([curve(trainer(train, learner), held, epochs) for learner in learners], axis=0)

    next(torch_epochs(train, NetworkLearner(ranknet_loss)))  # PyTorch loads much on its first step
    ours, peer = (np.array([mean_curve(t, *s) for s in SETTINGS]) for t in (tiebreak_epochs, torch_epochs))
    goal = min(ours[..., 1].max(), peer[..., 1].max()) - TOLERANCE
    our_time, peer_time = (curves[curves[..., 1] >= goal][:, 0].min() for curves in (ours, peer))
    per_epoch = peer[:, -1, 0].min() / ours[:, -1, 0].min()
    return (
        f"| {name} | {goal:.3f} | {our_time:.3f} | {peer_time:.3f} | {peer_time / our_time:.1f}× "
        f"| {per_epoch:.1f}× | {ours[..., 1].max():.3f} | {peer[..., 1].max():.3f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds mq2008 and mslr-sample")
    parser.add_argument("--queries", type=int, default=1000, help="generated queries, of 40 candidates each")
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    sets = {"generated": generate(options.queries, 40, 46)}
    for name in ("mq2008", "mslr-sample") if options.data else ():
        sets[name] = read_letor(sorted((options.data / name).glob("*.txt")))[0]
    torch.set_num_threads(1)
    print("| Data | NDCG@10 to reach | Tiebreak, s | PyTorch, s | Faster ", end="")
    print("| Faster for each epoch | Tiebreak's best | PyTorch's best |\n|---|" + "---:|" * 7)
    with threadpool_limits(1):
        for name, data in sets.items():
            print(compare(name, data, options.epochs, options.seeds), flush=True)


if __name__ == "__main__":
    main()
