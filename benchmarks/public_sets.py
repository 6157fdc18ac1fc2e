"""The four public graded sets as simulated projects, with a current ranking imported as a `rank` column."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Memory

from rankmath import groups
from rankmath.metrics.fusion import FeatureMerit, best_features
from rankmath.simulation.campaigns import GradedQueries
from training.simulation.graded_files import read_graded_files

FILES = {
    "mq2008": [f"S{part}.txt" for part in range(1, 6)],
    "mslr-sample": ["train.txt", "test.txt"],
    "lightgbm-example": ["rank.train", "rank.train.query", "rank.test", "rank.test.query"],
    "movies": ["corpus.jsonl.gz", "judgments.tsv.gz"],
}
MOST_QUERIES = 1_100


def parser_of(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds a folder for each set")
    parser.add_argument("--sets", nargs="+", choices=list(FILES), default=list(FILES))
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=200, help="lower ones served to choose defaults")
    parser.add_argument("--cache", type=Path, help="keeps finished runs; empty it when the code changes")
    return parser


def read_sets(options: argparse.Namespace) -> dict[str, tuple[GradedQueries, list[FeatureMerit]]]:
    """Each set, with its features from the best to the worst."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "rankproj.settings"
    read = Memory(options.cache, verbose=0).cache(_read_set)
    return {name: read(options.folder, name) for name in options.sets}


def _read_set(folder: Path, name: str) -> tuple[GradedQueries, list[FeatureMerit]]:
    data = read_graded_files([folder / name / file for file in FILES[name]])
    queries = len(data.twins)
    data = replace(data.take(np.arange(0, queries, queries // MOST_QUERIES + 1)), lean=None)
    return data, best_features(data.features, data.grades, data.offsets)


def ranked_by(data: GradedQueries, column: int, direction: int) -> GradedQueries:
    """With the features, the lean and the current ranking that an imported `rank` column brings."""
    values = np.nan_to_num(data.features[:, column] * direction, nan=-np.inf)
    # Files are often sorted by grade, so chance breaks ties.
    chance = np.random.default_rng(0).random(len(values))
    ranks = np.empty(len(values))
    ranks[np.lexsort((chance, -values, groups.query_of_rows(data.offsets)))] = (
        groups.positions(data.offsets) + 1
    )
    reciprocal = 1 / (1 + ranks)
    features = np.column_stack([data.features, ranks, reciprocal]).astype(np.float32)
    return replace(data, features=features, lean=np.log1p(reciprocal / np.median(reciprocal)), current=-ranks)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
