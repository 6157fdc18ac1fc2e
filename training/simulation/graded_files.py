"""Graded files as arrays, by way of the importer and the features, in a database that is thrown away."""

import multiprocessing
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import django
import numpy as np

from projects.errors import Refusal
from rankmath import groups
from rankmath.metrics import measures
from rankmath.simulation.campaigns import GradedQueries

MOST_CANDIDATES = 150_000


def read_graded_files(paths: Sequence[Path]) -> GradedQueries:
    """The graded candidates of all queries, or of a sample of them where there are very many."""
    for path in paths:
        if not path.is_file():
            raise Refusal(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    # Django's settings are fixed once read, so the scratch installation needs a process of its own.
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory(prefix="tiebreak-") as folder, ProcessPoolExecutor(1, spawn) as process:
        return process.submit(_read_in, folder, list(paths)).result()


def _read_in(folder: str, paths: list[Path]) -> GradedQueries:
    os.environ.update(TIEBREAK_DATA_DIR=folder, DATABASE_URL="", REDIS_URL="")
    django.setup()
    # These need Django to be set up.
    from annotations.importing.starting import import_files
    from annotations.index import load_index
    from annotations.labels import load_labels
    from formats.mapping import Mapping
    from projects.commands import migrate_if_needed
    from projects.creation import create_project
    from training.features import build_features
    from training.runs.evidence import starting_ranking
    from training.runs.readiness import check_features
    from training.runs.targets import training_targets
    from training.samples import order_to_lean_on

    migrate_if_needed()
    project = create_project("simulation", test_share=0)
    import_files(project, paths, Mapping(split="train"))
    # The simulation makes its own folds, whatever split the files name.
    project.queries.update(split="train")
    index = load_index(project)
    if len(index) > MOST_CANDIDATES:
        shuffled = np.random.default_rng(0).permutation(len(index.query_pks))
        fitting = np.cumsum(np.diff(index.offsets)[shuffled]) <= MOST_CANDIDATES
        index = load_index(project, query_pks=index.query_pks[shuffled[fitting]])

    targets = training_targets(index, load_labels(index))
    graded = ~np.isnan(targets.given_grades)
    grades, offsets = targets.given_grades[graded], groups.take_rows(index.offsets, graded)
    if not measures.has_order(measures.gains(grades), offsets).any():
        raise Refusal(
            "Simulated annotators answer from known grades, and no query in these files has candidates with "
            "different grades. Give a LETOR file, or a table with a grade column."
        )
    matrix = build_features(index)
    check_features(matrix, targets, for_export=False)
    ranking = starting_ranking(index)
    orders = (order_to_lean_on(matrix), ranking.scores if ranking else None)
    lean, current = (None if scores is None else scores[graded] for scores in orders)
    data = GradedQueries(matrix.values[graded], grades, offsets, index.twin_groups, lean, current)
    return data.take(np.diff(offsets) > 1)
