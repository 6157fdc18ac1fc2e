"""How long each report takes to compute and then to open, over HTTP, on a large generated project."""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.crowds import BAD_HABITS, crowd_answers, crowd_habits, generated_world, ring_pairs
from rankmath import groups
from tests.harness import Postgres, Site

CANDIDATES, FEATURES, TAGS, OPENINGS = 20, 5, 20, 7
PATIENCE_SECONDS = 240
SESSION = """
from django.contrib.auth.models import User
from django.test import Client
client = Client()
client.force_login(User.objects.get(username="engineer"), "django.contrib.auth.backends.ModelBackend")
print(client.session.session_key)
"""


def write_files(folder: Path, judgments: int, annotators: int) -> list[Path]:
    """One vote to a candidate, from a simulated crowd. One pair in ten is asked twice."""
    rng = np.random.default_rng(0)
    world = generated_world(judgments // CANDIDATES, rng, CANDIDATES, FEATURES)
    query, document = groups.query_of_rows(world.offsets), groups.positions(world.offsets)
    left, right = ring_pairs(world.offsets, 1, rng)
    left[5::10], right[5::10] = left[::10], right[::10]
    votes = crowd_answers(world.grades, (left, right), crowd_habits(annotators, BAD_HABITS, 0.1), rng)
    numbers = np.unique(query)
    tables = {
        "queries": {
            "query_id": numbers,
            "query": [f"query {n}" for n in numbers],
            "tags": [f"tag{n % TAGS}" for n in numbers],
        },
        "candidates": {
            "query_id": query,
            "doc_id": document,
            "rank": groups.ranks(world.features[:, 0] + rng.normal(size=len(query)), world.offsets) + 1,
            "system": np.array(["lexical", "dense", "hybrid"])[document % 3],
            **{f"f{column}": values for column, values in enumerate(world.features.T)},
        },
        "votes": {
            "query_id": query[left],
            "left": document[left],
            "right": document[right],
            "choice": np.array(["right", "tie", "left"])[(2 * votes.value).astype(int)],
            "annotator": np.char.add("simulated-", votes.annotator.astype(str)),
        },
    }
    for name, columns in tables.items():
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv", float_precision=4)
    return [folder / f"{name}.csv" for name in tables]


def seconds_until_current(api: httpx.Client, path: str) -> float:
    start = time.perf_counter()
    while (waited := time.perf_counter() - start) < PATIENCE_SECONDS:
        answer = api.get(path).raise_for_status()
        if answer.status_code == 200 and answer.json()["freshness"]["current"]:
            return waited
        time.sleep(0.25)
    raise TimeoutError(f"No worker computed {path}")


def timings(client: httpx.Client, path: str) -> str:
    times = [client.get(path).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(OPENINGS)]
    return f"{statistics.median(times):.0f} ms ({max(times):.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgments", type=int, default=1_000_000)
    parser.add_argument("--annotators", type=int, default=500)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = (
            {"DATABASE_URL": stack.enter_context(Postgres()).new_database()} if options.postgres else {}
        )
        site = stack.enter_context(Site(folder, **database))
        site.run("ingest", "large", *write_files(folder, options.judgments, options.annotators))
        site.run("train", "large", "--model", "ranknet")
        api = site.api("large", site.token("engineer", "large", "engineer"))
        cookies = {"sessionid": site.python(SESSION).strip()}
        pages = httpx.Client(base_url=f"{site.url}/p/large/", cookies=cookies, timeout=120, trust_env=False)
        site.serve()
        names = ("", "comparison/", "queries/", "versions/", "systems/", "trec/", "learning-curve/")
        paths = ["agreement/", "agreement/annotators/", *(f"evaluation/{name}" for name in names)]
        waits = {path: seconds_until_current(api, path) for path in paths}
        worst = api.get("evaluation/queries/").json()["results"][0]["id"]
        print("| Report | Wait for the worker | Page: median (slowest) | API |\n|---|---|---|---|")
        for path in [*paths, "evaluation/queries/?search=7&sort=difference", f"evaluation/queries/{worst}/"]:
            print(
                f"| `{path}` | {waits.get(path, 0):.1f} s | {timings(pages, path)} | {timings(api, path)} |"
            )


if __name__ == "__main__":
    main()
