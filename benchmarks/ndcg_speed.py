"""Time mean NDCG@10 with its interval, beside scikit-learn, pytrec_eval and, if installed, ranx.

Each peer gets its input ready made in its own form, and is timed on the mean alone.
"""

import argparse
import importlib.util
import time
from collections.abc import Callable

import numpy as np
import pytrec_eval
from sklearn.metrics import ndcg_score

from rankmath import intervals
from rankmath.metrics import measures

K = 10


def contestants(scores: np.ndarray, grades: np.ndarray) -> dict[str, Callable[[], float]]:
    offsets = np.arange(len(scores) + 1) * scores.shape[1]
    gains = 2**grades - 1
    names = [f"d{number}" for number in range(scores.shape[1])]
    qrels, run = (
        {f"q{number}": dict(zip(names, row, strict=True)) for number, row in enumerate(table.tolist())}
        for table in (gains, scores)
    )
    evaluator = pytrec_eval.RelevanceEvaluator(qrels, {f"ndcg_cut.{K}"})
    flat_scores, flat_grades = scores.ravel(), grades.ravel().astype(float)
    found = {
        "Tiebreak": lambda: intervals.mean_interval(measures.ndcg(flat_scores, flat_grades, offsets, K)).mean,
        "scikit-learn": lambda: ndcg_score(gains, scores, k=K),
        "scikit-learn, ignoring ties": lambda: ndcg_score(gains, scores, k=K, ignore_ties=True),
        "pytrec_eval": lambda: np.mean([row[f"ndcg_cut_{K}"] for row in evaluator.evaluate(run).values()]),
    }
    if importlib.util.find_spec("ranx"):
        import ranx

        ranx_qrels, ranx_run = ranx.Qrels(qrels), ranx.Run(run)
        found["ranx"] = lambda: ranx.evaluate(ranx_qrels, ranx_run, f"ndcg@{K}")
    return found


def best_time(compute: Callable[[], float], repeats: int) -> tuple[float, float]:
    value, times = compute(), []  # the first call pays for imports and compilation
    for _ in range(repeats):
        start = time.perf_counter()
        compute()
        times.append(time.perf_counter() - start)
    return value, min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=10_000)
    parser.add_argument("--candidates", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    grades = rng.integers(0, 4, (options.queries, options.candidates))
    scores = grades + 2 * rng.normal(size=grades.shape)
    results = {name: best_time(run, options.repeats) for name, run in contestants(scores, grades).items()}
    print("| Tool | NDCG@10 | Time | Times Tiebreak's |\n|---|---|---|---|")
    for name, (value, seconds) in results.items():
        print(f"| {name} | {value:.6f} | {seconds * 1000:.1f} ms | {seconds / results['Tiebreak'][1]:.1f} |")
    if "ranx" not in results:
        print("\nranx is not installed, so it was not timed.")


if __name__ == "__main__":
    main()
