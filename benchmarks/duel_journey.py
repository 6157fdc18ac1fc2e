"""From BM25 to a proven model on `movies`, through a real server, doing only what the overview says to do.

A team of three simulated annotators answers from the set's grades, which the server never sees.
"""

import argparse
import gzip
import json
import shutil
import tempfile
import time
import uuid
from collections import Counter
from itertools import cycle
from pathlib import Path
from typing import Any
from unicodedata import normalize

import httpx
import numpy as np
import polars as pl

from benchmarks.crowds import honest_votes
from formats.choices import CHOICE_OF_VOTE
from tests.harness import Site

BUDGET, NOISE, TURN = 2000, 0.6, 20
_WRITE_RUN = """
from annotations.index import load_index
from projects.models import Project
from training.features import build_features

index = load_index(Project.objects.get())
features = build_features(index)
scores = features.values[:, features.recipe.column_of["bm25({field})"]]
with open("bm25.run", "w") as run:
    for query, doc_id, score in zip(index.query_of_row, index.doc_ids, scores):
        print(index.query_ids[query], "Q0", doc_id, 0, score if score > 0 else 0, "bm25", file=run)
"""
Grades = dict[tuple[str, str, str], float]


def prepare(site: Site, folder: Path, field: str) -> tuple[Grades, list[str]]:
    """Imports the set without its grades. Gives them by what annotators are shown, and the team's tokens."""
    judged = pl.read_csv(folder / "judgments.tsv.gz", separator="\t", quote_char=None, infer_schema=False)
    judged.drop("grade").write_csv(site.folder / "candidates.csv")
    site.run("ingest", "movies", (folder / "corpus.jsonl.gz").resolve(), "candidates.csv")
    site.python(_WRITE_RUN.format(field=field))
    site.run("ingest", "movies", "bm25.run")
    with gzip.open(folder / "corpus.jsonl.gz") as lines:
        films = {film["id"]: film for film in map(json.loads, lines)}
    grades = {
        (query_id, *_shown(films.get(doc_id, {}))): float(grade)
        for query_id, doc_id, grade in judged.select("query_id", "doc_id", "grade").iter_rows()
    }
    return grades, site.tokens("movies", [(f"simulated{number}", "engineer") for number in range(3)])


def _shown(film: dict[str, Any]) -> tuple[str, str]:
    """As an import stores it, with accents composed."""
    title, overview = (normalize("NFC", film.get(name) or "").strip() for name in ("title", "overview"))
    return title, overview


def judge(api: httpx.Client, grades: Grades, rng: np.random.Generator) -> int:
    assignments = api.post("assignments/", json={"count": TURN}).json()["assignments"]
    seen = [
        [grades[one["query"]["id"], *_shown(one[side]["fields"])] for one in assignments]
        for side in ("left", "right")
    ]
    votes = honest_votes(np.subtract(*seen), NOISE, rng)
    answers = [
        {"assignment": one["id"], "choice": CHOICE_OF_VOTE[vote], "key": str(uuid.uuid4())}
        for one, vote in zip(assignments, votes, strict=True)
    ]
    if answers:
        api.post("judgments/", json=answers).raise_for_status()
    return len(answers)


def follow_the_overview(
    team: list[httpx.Client], grades: Grades, seed: int
) -> tuple[list[str], Counter[str]]:
    """The duels' outcomes, and the answers spent before and in them."""
    rng, lead, turns, spent = np.random.default_rng(seed), team[0], cycle(team), Counter[str]()
    while True:
        step = lead.get("overview/").json()["next_step"] or {"kind": "wait"}
        outcomes = [duel["outcome"] for duel in lead.get("duels/").json()["results"][::-1]]
        if step["kind"] == "wait":
            time.sleep(1)
        elif "better" in outcomes or spent.total() >= BUDGET:
            return outcomes, spent
        elif step["kind"] == "train":
            lead.post("runs/", json=step["options"]).raise_for_status()
        elif step["kind"] == "duel":
            lead.post("duels/", json=step["duel"]).raise_for_status()
        elif step["kind"] == "judge":
            spent["duel" if "open" in outcomes else "other"] += judge(next(turns), grades, rng)
        else:
            return outcomes, spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds corpus.jsonl.gz and judgments.tsv.gz")
    parser.add_argument("--field", default="title", help="the current ranking is BM25 on this field")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        imported = Site(Path(scratch, "imported"))
        grades, tokens = prepare(imported, options.folder, options.field)
        print("| Seed | Duels | Answers in all | Of which in duels |\n|--:|---|--:|--:|")
        for seed in range(options.seeds):
            with Site(shutil.copytree(imported.folder, Path(scratch, str(seed)))) as site:
                site.serve()
                outcomes, spent = follow_the_overview(
                    [site.api("movies", one) for one in tokens], grades, seed
                )
            shutil.rmtree(site.folder)
            print(f"| {seed} | {', '.join(outcomes)} | {spent.total():,} | {spent['duel']:,} |", flush=True)


if __name__ == "__main__":
    main()
