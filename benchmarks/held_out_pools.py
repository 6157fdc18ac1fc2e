"""What the held-out report shows after 500 and 2,000 answers, through the real queue under default settings.

Three simulated annotators take turns. The current ranking is BM25, and the model is a linear RankNet that
learns from their answers on training queries.
"""

import argparse
import os
import tempfile
import uuid
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import django
import numpy as np
from django.core.management import call_command

import rankmath
from benchmarks.crowds import honest_votes
from benchmarks.graded_data import Graded
from benchmarks.report_validity import order_tau, spread_of_rankers, votes_with_neither
from rankmath import groups
from rankmath.fitting.soft_targets import mean_grades, vote_pairs
from rankmath.metrics import measures
from rankmath.ties import mean_ranks

BUDGETS = (500, 2000)
QUERIES = 300
# Each set's files, and which of its features is BM25.
SETS = {
    "movies": (["corpus.jsonl.gz", "judgments.tsv.gz"], "bm25(title)"),
    "mq2008": ([f"S{part}.txt" for part in range(1, 6)], "f25"),
}
WAYS = {"better": "Which is better", "neither": "The same, with “neither”", "grade": "Grade each"}
CHOICES = {0: "right", 0.5: "tie", 1: "left"}


class Look(NamedTuple):
    queries: int
    judged_share: float
    lead: float
    true_lead: float
    tau: float
    # With the true grades of the same candidates: what shallow pools alone cost.
    best_tau: float


def read_set(paths: list[Path]) -> tuple[Graded, list[str]]:
    """As the product reads the files, with its features and their names."""
    from annotations.importing.starting import import_files
    from annotations.index import load_index
    from annotations.labels import load_labels
    from projects.creation import create_project
    from training.features import build_features

    project = create_project(uuid.uuid4().hex)
    import_files(project, paths)
    index = load_index(project)
    given, matrix = load_labels(index).votes.grades, build_features(index)
    grades = mean_grades(given.left, given.value, len(index))
    return Graded(matrix.values, grades, index.offsets), list(matrix.recipe.names)


def new_project(data: Graded, bm25: np.ndarray, way: str) -> Any:
    """Ids are row numbers, so that the project's rows are in the order of `data`."""
    from django.core.files.base import ContentFile

    from annotations.importing.starting import import_files
    from projects.creation import create_project

    project = create_project(uuid.uuid4().hex, asking="grade" if way == "grade" else "better")
    rows = zip(groups.query_of_rows(data.offsets), mean_ranks(bm25, data.offsets).astype(int), strict=True)
    lines = [f"q{query:05},{row:07},{rank}" for row, (query, rank) in enumerate(rows)]
    import_files(project, [ContentFile("\n".join(["query_id,doc_id,rank", *lines]), name="candidates.csv")])
    return project


def answer(assignment: Any, grades: np.ndarray, way: str, rng: np.random.Generator) -> dict[str, Any]:
    sides = {"left": assignment.left, "right": assignment.right}
    true = {side: grades[[int(shown.doc_id)]] for side, shown in sides.items() if shown}
    if way == "grade":
        seen = {side: grade[0] + 0.6 / np.sqrt(2) * rng.normal() for side, grade in true.items()}
        return {"grades": {side: int(np.clip(round(grade), 0, 3)) for side, grade in seen.items()}}
    if way == "better":
        return {"choice": CHOICES[honest_votes(true["left"] - true["right"], 0.6, rng)[0]]}
    (vote,), (neither,) = votes_with_neither(true["left"], true["right"], rng)
    return {"choice": "neither" if neither else CHOICES[vote]}


def look(project: Any, data: Graded, bm25: np.ndarray, rng: np.random.Generator) -> Look:
    from annotations.index import load_index
    from annotations.labels import load_labels
    from evaluation.held_out.scoring import load_held_out

    index, held = load_index(project), load_held_out(project)
    answers = load_labels(index).votes
    answers = answers[~index.held_out[index.query_of_row[answers.left]]]
    votes, given = answers.preferences, answers.grades
    pairs = vote_pairs(votes.left, votes.right, votes.value) if len(votes) else None
    graded = mean_grades(given.left, given.value, len(index)) if len(given) else None
    ranker = rankmath.fit(data.features, data.offsets, pairs=pairs, grades=graded, kind="ranknet").ranker

    rows, offsets = groups.take_queries(data.offsets, index.held_out)
    model, bm25, truth = ranker.predict(data.features, data.offsets)[rows], bm25[rows], data.grades[rows]
    rankers = spread_of_rankers(truth, offsets, rng)
    return Look(
        queries=held.relevance.counted.sum(),
        judged_share=np.nanmean(held.judged_share(model)),
        lead=np.nanmean(held.ndcg(model) - held.ndcg(bm25)),
        true_lead=np.nanmean(measures.ndcg(model, truth, offsets) - measures.ndcg(bm25, truth, offsets)),
        tau=order_tau(rankers, truth, held.grades, offsets),
        best_tau=order_tau(rankers, truth, np.where(np.isnan(held.grades), np.nan, truth), offsets),
    )


def campaign(data: Graded, bm25: np.ndarray, way: str, rng: np.random.Generator) -> list[Look]:
    from django.contrib.auth.models import User

    from annotations.desk.answers import Submission
    from annotations.desk.recording import record
    from annotations.models import Assignment, Judgment
    from annotations.queue.leasing import lease

    project, looks = new_project(data, bm25, way), []
    turns = cycle([User.objects.get_or_create(username=f"simulated-{n}")[0] for n in range(3)])
    for budget in BUDGETS:
        while Judgment.objects.filter(project=project).count() < budget:
            user = next(turns)
            handed = Assignment.objects.filter(pk__in=lease(project, user, 5).assignments)
            submissions = [
                Submission(one.pk, uuid.uuid4(), **answer(one, data.grades, way, rng))
                for one in handed.select_related("left", "right")
            ]
            record(project, user, submissions)
        looks.append(look(project, data, bm25, rng))
    return looks


def print_rows(name: str, data: Graded, bm25_column: int, seeds: int) -> None:
    for way, wording in WAYS.items():
        runs = []
        for seed in range(seeds):
            rng = np.random.default_rng(seed)
            some = data.take(rng.permutation(len(data.offsets) - 1)[:QUERIES])
            runs.append(campaign(some, np.nan_to_num(some.features[:, bm25_column]), way, rng))
        for budget, looks in zip(BUDGETS, np.swapaxes(runs, 0, 1), strict=True):
            mean = Look(*looks.mean(axis=0))
            print(
                f"| {name} | {wording} | {budget:,} | {mean.queries:.0f} ({looks[:, 0].min():.0f}) "
                f"| {mean.judged_share:.0%} | {mean.lead:+.3f} | {mean.true_lead:+.3f} "
                f"| {mean.tau:.2f} ({mean.best_tau:.2f}) |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each set")
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    parser.add_argument("--seeds", type=int, default=4)
    options = parser.parse_args()
    print("| Set | Asked | Answers | Scored (fewest) | Top ten judged | Lead | True lead | τ (ceiling) |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            TIEBREAK_DATA_DIR=folder,
            DATABASE_URL="",
            REDIS_URL="",
            DJANGO_SETTINGS_MODULE="rankproj.settings",
        )
        django.setup()
        call_command("migrate", verbosity=0)
        for name in options.sets:
            files, bm25 = SETS[name]
            data, names = read_set([options.folder / name / file for file in files])
            print_rows(name, data, names.index(bm25), options.seeds)


if __name__ == "__main__":
    main()
