"""Held-out NDCG@10 and CPU time of `auto` beside LightGBM and XGBoost (`pip install xgboost-cpu`).

Five folds by query: MQ2008's own, and seeded ones for the rest. All get one thread and the same features,
which for the movies are those that Tiebreak computes. Both peers run with their defaults, and LightGBM also
tuned: by a random search of 12 settings, half for each ranking objective, on three inner folds.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import xgboost
from sklearn.model_selection import ParameterSampler
from threadpoolctl import threadpool_limits

import rankmath
from benchmarks.graded_data import Graded, ingest, read_letor, seeded_folds
from rankmath import groups
from rankmath.intervals import NORMAL_QUANTILE, PairedTest, paired_test
from rankmath.metrics import measures

SETS = ("mq2008", "lightgbm-example", "mslr-sample", "movies")
AUTO, TUNED = "`auto`", "LightGBM, tuned"
OBJECTIVES = ("lambdarank", "rank_xendcg")
SEARCH_SPACE = {
    "n_estimators": [100, 200, 300],
    "learning_rate": [0.02, 0.05, 0.1],
    "num_leaves": [7, 15, 31],
    "min_child_samples": [10, 20, 50],
    "colsample_bytree": [0.3, 0.6, 1.0],
    "reg_lambda": [0, 1, 10],
}
SEARCHED_SETTINGS, INNER_FOLDS = 12, 3

Predict = Callable[[Graded], np.ndarray]


class Outcome(NamedTuple):
    ndcg: np.ndarray  # for each held-out query
    seconds: float  # of CPU, to tune and fit


def tiebreak(train: Graded, kind: str) -> Predict:
    ranker = rankmath.fit(train.features, train.offsets, grades=train.grades, kind=kind).ranker
    return lambda test: ranker.predict(test.features, test.offsets)


def light(train: Graded, **setting: Any) -> Predict:
    model = lightgbm.LGBMRanker(n_jobs=1, verbose=-1, **setting)
    model.fit(train.features, train.grades, group=np.diff(train.offsets))
    return lambda test: np.asarray(model.predict(test.features))


def tuned_light(train: Graded) -> Predict:
    folds = np.random.default_rng(0).permutation(len(train.offsets) - 1) % INNER_FOLDS
    splits = [(train.take(folds != fold), train.take(folds == fold)) for fold in range(INNER_FOLDS)]

    def validated(setting: dict[str, Any]) -> float:
        ndcg = [ndcg_of(light(rest, **setting), held) for rest, held in splits]
        return float(np.nanmean(np.concatenate(ndcg)))

    drawn = ParameterSampler(SEARCH_SPACE, SEARCHED_SETTINGS, random_state=0)
    settings = [{**setting, "objective": OBJECTIVES[number % 2]} for number, setting in enumerate(drawn)]
    return light(train, **max(settings, key=validated))


def extreme(train: Graded) -> Predict:
    model = xgboost.XGBRanker(n_jobs=1)
    model.fit(train.features, train.grades, qid=groups.query_of_rows(train.offsets))
    return lambda test: model.predict(test.features)


ARMS: dict[str, Callable[[Graded], Predict]] = {
    AUTO: partial(tiebreak, kind="auto"),
    "`ranknet`": partial(tiebreak, kind="ranknet"),
    TUNED: tuned_light,
    "LightGBM, defaults": light,
    "XGBoost, defaults": extreme,
}


def ndcg_of(predict: Predict, test: Graded) -> np.ndarray:
    return measures.ndcg(predict(test), test.grades, test.offsets)


def load(folder: Path) -> tuple[Graded, np.ndarray]:
    """The queries, and each one's fold."""
    if folder.name == "movies":
        data = ingest(sorted(folder.glob("*.gz")))[0]
    else:
        data, files = read_letor(sorted(path for path in folder.iterdir() if path.suffix != ".query"))
        if folder.name == "mq2008":
            return data, files
    return data, seeded_folds(len(data.offsets) - 1)


def run_fold(arm: str, data: Graded, held_out: np.ndarray) -> Outcome:
    train = data.take(~held_out)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        predict = ARMS[arm](train)
        seconds = time.process_time() - start
        return Outcome(ndcg_of(predict, data.take(held_out)), seconds)


def joined(folds: list[Outcome]) -> Outcome:
    ndcg, seconds = zip(*folds, strict=True)
    return Outcome(np.concatenate(ndcg), float(np.mean(seconds)))


def mean_lead(tests: list[PairedTest]) -> str:
    lead = np.mean([test.difference for test in tests])
    margin = NORMAL_QUANTILE * np.sqrt(sum(test.deviation**2 / test.queries for test in tests)) / len(tests)
    return f"{lead:+.4f} ({lead - margin:+.4f} to {lead + margin:+.4f})"


def print_row(name: str, sets: list[dict[str, Outcome]]) -> None:
    """Means over `sets`, each of which counts once."""
    tests = [paired_test(one[AUTO].ndcg, one[TUNED].ndcg) for one in sets]
    cells = [name, f"{sum(test.queries for test in tests):,}"]
    for arm in ARMS:
        cells.append(f"{np.mean([np.nanmean(one[arm].ndcg) for one in sets]):.4f}")
        cells.append(f"{np.mean([one[arm].seconds for one in sets]):.1f}")
    share = np.mean([one[AUTO].seconds / one[TUNED].seconds for one in sets])
    print(f"| {' | '.join(cells)} | {mean_lead(tests)} | {share:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--folds", type=int, default=5, help="how many of the five folds to run")
    parser.add_argument("--movie-folds", type=int, default=1, help="the same for the movies, the largest set")
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.processes, get_context("spawn")) as pool:
        running = {}
        for name in options.sets:
            data, folds = load(options.data / name)
            count = options.movie_folds if name == "movies" else options.folds
            masks = [folds == fold for fold in range(count)]
            running[name] = {arm: pool.map(partial(run_fold, arm, data), masks) for arm in ARMS}
        results = {name: {arm: joined(list(own[arm])) for arm in ARMS} for name, own in running.items()}
    columns = "".join(f"{arm} | CPU, s | " for arm in ARMS)
    print(f"| Data | Queries | {columns}Lead over tuned (95% interval) | Share of its CPU |")
    print("|---|" + "---:|" * (2 * len(ARMS) + 3))
    for name, outcomes in results.items():
        print_row(name, [outcomes])
    print_row("Mean", list(results.values()))


if __name__ == "__main__":
    main()
