"""Held-out NDCG@10 of `auto` beside LightGBM's and XGBoost's default rankers (`pip install xgboost-cpu`).

Five folds by query: MQ2008's own, and seeded ones for the rest. All get one thread and the same features,
which for the movies are those that Tiebreak computes. The better peer is chosen for each set, after the fact.
"""

import argparse
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import lightgbm
import numpy as np
import xgboost
from threadpoolctl import threadpool_limits

import rankmath
from benchmarks.graded_data import Graded, ingest, read_letor, seeded_folds
from rankmath import groups
from rankmath.intervals import NORMAL_QUANTILE, paired_test
from rankmath.metrics import measures

SETS = ("mq2008", "lightgbm-example", "mslr-sample", "movies")
PEERS = ("LightGBM", "XGBoost")


def load(folder: Path) -> tuple[Graded, np.ndarray]:
    """The queries, and each one's fold."""
    if folder.name == "movies":
        data = ingest(sorted(folder.glob("*.gz")))[0]
    else:
        data, files = read_letor(sorted(path for path in folder.iterdir() if path.suffix != ".query"))
        if folder.name == "mq2008":
            return data, files
    return data, seeded_folds(len(data.offsets) - 1)


def run_fold(data: Graded, held_out: np.ndarray) -> tuple[dict[str, np.ndarray], str, float]:
    """Each ranker's NDCG for each held-out query, what `auto` chose, and the seconds that it took."""
    train, test = data.take(~held_out), data.take(held_out)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        auto = rankmath.fit(train.features, train.offsets, grades=train.grades)
        seconds = time.process_time() - start
        linear = rankmath.fit(train.features, train.offsets, grades=train.grades, kind="ranknet")
        light = lightgbm.LGBMRanker(n_jobs=1, verbose=-1)
        light.fit(train.features, train.grades, group=np.diff(train.offsets))
        extreme = xgboost.XGBRanker(n_jobs=1)
        extreme.fit(train.features, train.grades, qid=groups.query_of_rows(train.offsets))
        scores = {
            "auto": auto.ranker.predict(test.features, test.offsets),
            "ranknet": linear.ranker.predict(test.features, test.offsets),
            "LightGBM": light.predict(test.features),
            "XGBoost": extreme.predict(test.features),
        }
    ndcg = {name: measures.ndcg(own, test.grades, test.offsets) for name, own in scores.items()}
    return ndcg, " + ".join(member["kind"] for member in auto.members), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--folds", type=int, default=5, help="how many of the five folds to run")
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    print("| Data | Queries | `auto` | `ranknet` | LightGBM | XGBoost | Lead over the better peer ", end="")
    print("| 95% interval | p | `auto`'s CPU a fold, s |\n|---|" + "---:|" * 9)
    tests, choices = [], {}
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        for name in options.sets:
            data, folds = load(options.data / name)
            masks = [folds == fold for fold in range(options.folds)]
            results, choices[name], seconds = zip(*pool.map(partial(run_fold, data), masks), strict=True)
            ndcg = {ranker: np.concatenate([fold[ranker] for fold in results]) for ranker in results[0]}
            test = paired_test(ndcg["auto"], max((ndcg[peer] for peer in PEERS), key=np.nanmean))
            tests.append(test)
            means = " | ".join(f"{np.nanmean(values):.4f}" for values in ndcg.values())
            print(
                f"| {name} | {test.queries:,} | {means} | {test.difference:+.4f} "
                f"| {test.low:+.4f} to {test.high:+.4f} | {test.p_value:.3f} | {np.mean(seconds):.0f} |",
                flush=True,
            )
    lead = np.mean([test.difference for test in tests])
    margin = NORMAL_QUANTILE * np.sqrt(sum(test.deviation**2 / test.queries for test in tests)) / len(tests)
    print(f"| Mean | | | | | | {lead:+.4f} | {lead - margin:+.4f} to {lead + margin:+.4f} | | |\n")
    for name, chosen in choices.items():
        print(f"- On {name}, `auto` chose: {'; '.join(chosen)}.")


if __name__ == "__main__":
    main()
