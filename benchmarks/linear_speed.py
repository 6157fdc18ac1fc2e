"""The linear RankNet fit beside scikit-learn's logistic regression on pair differences.

Both minimise the same objective on one thread. scikit-learn gets its two fastest solvers, in float32 and
float64, each at the loosest tolerance that comes within a millionth of our objective value, and is not
charged for the time it takes to build the differences. Memory is the peak that a fit allocates beyond the
features and pairs that both are given.
"""

import argparse
import resource
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import rankmath
from benchmarks.graded_data import Graded, generate, read_letor
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.linear import LinearLearner
from rankmath.fitting.losses import RankNet
from rankmath.fitting.scaling import fit_scaling
from rankmath.planning.posterior import ranknet_loss

PENALTY = 10.0
SAME_OBJECTIVE = 1e-6
PAIRS_PER_CANDIDATE = 18
CANDIDATES, FEATURES = 120, 136


def problem(pair_count: int, real: Graded | None) -> tuple[Graded, rankmath.Pairs]:
    """Standardised features and exactly `pair_count` pairs. Real queries are repeated as need be."""
    queries = max(5, round(pair_count / PAIRS_PER_CANDIDATE / CANDIDATES))
    if real:
        data = real.take(np.arange(queries) % (len(real.offsets) - 1))
        data = data._replace(features=fit_scaling(data.features, "query").apply(data.features, data.offsets))
    else:
        data = generate(queries, CANDIDATES, FEATURES)
    pairs = rankmath.grade_pairs(np.arange(len(data.grades)), data.grades, data.offsets, selection="all")
    chosen = np.sort(np.random.default_rng(0).choice(len(pairs), pair_count, replace=False))
    return data, rankmath.Pairs(pairs.a[chosen], pairs.b[chosen], pairs.target[chosen], np.ones(pair_count))


def timed(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """The least CPU time of as many runs as fit in a second, and the result."""
    times: list[float] = []
    while sum(times) < 1.0 and len(times) < 20:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def differences(data: Graded, pairs: rankmath.Pairs, dtype: str) -> np.ndarray:
    """Winner less loser, with every second pair turned round so that there are two classes."""
    matrix = data.features.astype(dtype)[pairs.a]
    for start in range(0, len(pairs), 50_000):
        matrix[start : start + 50_000] -= data.features[pairs.b[start : start + 50_000]]
    matrix[::2] *= -1
    return matrix


def fit_peer(matrix: np.ndarray, solver: str, tolerance: float) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(
        C=1 / PENALTY, fit_intercept=False, solver=solver, tol=tolerance, max_iter=1000
    )
    with warnings.catch_warnings(action="ignore"):
        return model.fit(matrix, np.arange(len(matrix)) % 2).coef_[0]


def compare(pair_count: int, real: Graded | None) -> str:
    data, pairs = problem(pair_count, real)
    exact, exact_features = RankNet(pairs, len(data.grades)), data.features.astype(np.float64)

    def objective(weights: np.ndarray) -> float:
        return exact(exact_features @ weights).value + PENALTY / 2 * float(weights @ weights)

    def ours() -> np.ndarray:
        dataset = Dataset(data.features, data.offsets, pairs, data.grades, np.arange(len(data.offsets) - 1))
        return LinearLearner(ranknet_loss).fit(dataset, PENALTY).scorer.weights

    seconds, weights = timed(ours)
    goal, reached = objective(weights), []
    for dtype, solver in product(("float32", "float64"), ("newton-cholesky", "lbfgs")):
        matrix = differences(data, pairs, dtype)
        for tolerance in 10.0 ** -np.arange(2, 9):
            peer_seconds, peer_weights = timed(partial(fit_peer, matrix, solver, tolerance))
            if objective(peer_weights) <= goal * (1 + SAME_OBJECTIVE):
                reached.append((peer_seconds, solver, dtype, tolerance))
                break
            if reached and peer_seconds > min(reached)[0]:
                break
    peer_seconds, solver, dtype, tolerance = min(reached)
    memory = peak_megabytes(ours)
    peer_memory = peak_megabytes(lambda: fit_peer(differences(data, pairs, dtype), solver, tolerance))
    return (
        f"| {pair_count:,} | {seconds:.4f} | {peer_seconds:.4f} ({solver}, {dtype}) "
        f"| {peer_seconds / seconds:.1f}× | {memory:.1f} | {peer_memory:.1f} | {peer_memory / memory:.1f}× |"
    )


def large_fit(pair_count: int) -> str:
    """A whole `rankmath.fit`, cross-validation included, in a process of its own."""
    threadpool_limits(1)
    data = generate(max(5, round(pair_count / PAIRS_PER_CANDIDATE / CANDIDATES)), CANDIDATES, FEATURES)
    limit = -(-pair_count // (len(data.offsets) - 1))
    pairs = rankmath.grade_pairs(np.arange(len(data.grades)), data.grades, data.offsets, limit=limit)
    start = time.process_time()
    fit = rankmath.fit(data.features, data.offsets, pairs=pairs, grades=data.grades, kind="ranknet")
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return (
        f"{len(pairs):,} pairs over {len(data.grades):,} candidates, with cross-validation: "
        f"{seconds:.1f} s of CPU, {peak:,.0f} MB at the peak of the whole process, "
        f"{'converged' if fit.converged else 'not converged'}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs="+", default=[1_000, 1_000_000])
    parser.add_argument("--large", type=int, default=10_000_000, help="pairs in the memory test; 0 skips it")
    parser.add_argument("--letor", type=Path, nargs="+", help="take features and grades from these files")
    options = parser.parse_args()
    if options.large:
        # First, because a child process starts with its parent's peak.
        with get_context("spawn").Pool(1) as pool:
            print(pool.apply(large_fit, [options.large]), end="\n\n", flush=True)
    real = read_letor(options.letor)[0] if options.letor else None
    fit_peer(np.eye(2), "lbfgs", 1.0)  # loads scikit-learn's thread pools, so that the limit reaches them
    print("| Pairs | Tiebreak, s | scikit-learn, s | Faster | Tiebreak, MB | scikit-learn, MB | Smaller |")
    print("|---:|---:|---:|---:|---:|---:|---:|")
    with threadpool_limits(1):
        for pair_count in options.pairs:
            print(compare(pair_count, real), flush=True)


if __name__ == "__main__":
    main()
