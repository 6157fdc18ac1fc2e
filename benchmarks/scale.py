"""Times every page, endpoint and command on generated projects, and judging while heavy jobs run.

A query has 20 candidates, with a title, a rank and 16 features, and 20 simulated votes.
"""

import argparse
import json
import statistics
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from tests.harness import Postgres, Site, sign_in_over_http, wait_for

PER_QUERY, FEATURES, WORDS = 20, 16, 5000
SLUG = "scale"
LIST_ADDRESSES = """
import json
from django.contrib.auth.models import User
from projects.models import Project
from tests.routes import addresses_in, routes
people = [User.objects.get(username=name) for name in ("admin", "engineer")]
address = addresses_in(Project.objects.get(), *people)
print(json.dumps({route.name: address(route) for route in routes() if "get" in route.methods}))
"""
Timings = dict[str, float]


def write_project(folder: Path, queries: int, annotators: int, first: int = 0) -> list[Path]:
    random, rows = np.random.default_rng(first), queries * PER_QUERY
    query = np.repeat(np.arange(queries), PER_QUERY)
    features = random.normal(size=(rows, FEATURES))
    worth = features[:, :4].sum(axis=1) / 2 + random.normal(0, 0.5, rows)
    asked = random.integers(WORDS, size=(queries, 3))[query]
    said = random.integers(WORDS, size=(rows, 8))
    said[:, :3] = np.where(worth[:, None] > random.normal(size=(rows, 3)), asked, said[:, :3])

    def text(words: np.ndarray) -> pl.Series:
        return pl.DataFrame(words).select(pl.concat_str("w" + pl.all().cast(str), separator=" ")).to_series()

    rank = np.argsort(np.argsort(-features[:, 0].reshape(queries, -1))).ravel() + 1
    ids = np.arange(rows) + first * PER_QUERY
    candidates = {
        "query_id": query + first,
        "query": text(asked),
        "doc_id": ids,
        "title": text(said),
        "rank": rank,
    }
    candidates |= {f"f{column + 1}": features[:, column] for column in range(FEATURES)}

    # Three people answer each pair.
    left = np.repeat(random.integers(rows, size=rows // 3 + 1), 3)[:rows]
    step = np.repeat(random.integers(1, PER_QUERY, size=rows // 3 + 1), 3)[:rows]
    right = left - left % PER_QUERY + (left + step) % PER_QUERY
    gap = worth[left] - worth[right] + random.normal(0, 0.6, rows)
    votes = {"query_id": query[left] + first, "left": ids[left], "right": ids[right]}
    votes["choice"] = np.array(["right", "tie", "left"])[np.digitize(gap, [-0.5, 0.5])]
    votes["annotator"] = "simulated-" + pl.Series(random.integers(annotators, size=rows)).cast(str)

    paths = [folder / f"{name}-{first}.csv" for name in ("candidates", "votes")]
    for path, columns in zip(paths, (candidates, votes), strict=True):
        pl.DataFrame(columns).write_csv(path, float_precision=4)
    return paths


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def finish(api: httpx.Client, job: int) -> None:
    def state() -> dict | None:
        time.sleep(0.1)
        found = api.get(f"jobs/{job}/").json()
        return None if found["status"] in ("queued", "running") else found

    if (ended := wait_for(state, "a job", seconds=3600))["status"] != "done":
        raise SystemExit(ended["error"])


def retrain(api: httpx.Client) -> None:
    finish(api, api.post("runs/", json={"kind": "ranknet"}).raise_for_status().json()["job"])
    assert api.get("evaluation/").json()["ndcg"]


def settle(api: httpx.Client) -> None:
    for job in api.get("jobs/").json()["results"]:
        if job["status"] in ("queued", "running"):
            finish(api, job["id"])
            return settle(api)
    return None


def judging_during(site: Site, token: str, work: Callable[[], object]) -> float:
    """The 95th percentile of a judgment's two requests together, while `work` runs."""
    times: list[float] = []
    stopping = threading.Event()

    def judge_once(api: httpx.Client) -> None:
        for assignment in (
            api.post("assignments/", json={"count": 1}).raise_for_status().json()["assignments"]
        ):
            answer = {"assignment": assignment["id"], "choice": "left", "key": str(uuid.uuid4())}
            api.post("judgments/", json=answer).raise_for_status()

    def judge(api: httpx.Client) -> None:
        while not stopping.wait(0.1):
            times.append(seconds(lambda: judge_once(api)))

    with site.api(SLUG, token) as api:
        judge_once(api)
        annotator = threading.Thread(target=judge, args=[api])
        annotator.start()
        try:
            work()
            assert annotator.is_alive(), "Judging failed."
        finally:
            stopping.set()
            annotator.join()
    return float(np.quantile(times, 0.95))


def time_pages(site: Site, api: httpx.Client) -> Iterator[tuple[str, float]]:
    """The median of three visits, once the worker has stored its figures."""
    site.env["PYTHONPATH"] = str(Path(__file__).parent.parent)
    addresses = json.loads(site.python(LIST_ADDRESSES))
    with httpx.Client(base_url=site.url, timeout=600, trust_env=False) as browser:
        sign_in_over_http(browser, "admin", site.admin_password())
        for name in ("export", "api-export"):  # They stream the whole project; see the command.
            del addresses[name]
        first = {name: seconds(lambda a=address: browser.get(a)) for name, address in addresses.items()}
        for name in sorted(first, key=first.__getitem__)[-5:]:
            print(f"A slow first visit: {name}, {first[name] * 1000:,.0f} ms", file=sys.stderr)
        yield "Slowest first visit to a page or endpoint", max(first.values())
        settle(api)
        for name, address in addresses.items():
            response = browser.get(address)
            assert response.status_code < 500, address
            if response.status_code == 200:
                yield (
                    f"GET {name}",
                    statistics.median(seconds(lambda a=address: browser.get(a)) for _ in range(3)),
                )
    for path, body in {"rank/": {"query_id": "1"}, "assignments/": {"count": 5}}.items():
        times = [seconds(lambda p=path, b=body: api.post(p, json=b).raise_for_status()) for _ in range(5)]
        yield f"POST {path}", statistics.median(times)


def measure(site: Site, queries: int, annotators: int) -> Iterator[tuple[str, float]]:
    files = write_project(site.folder, queries, annotators)
    site.run("migrate")
    yield "tiebreak ingest", seconds(lambda: site.run("ingest", SLUG, *files))
    yield "tiebreak train --model ranknet", seconds(lambda: site.run("train", SLUG, "--model", "ranknet"))
    for command in ("report", "agreement", "export judgments", "export pairs", "export letor"):
        name, *rest = command.split()
        options = [*rest, "--output", site.folder / "export"] if rest else []
        yield f"tiebreak {command}", seconds(lambda n=name, o=options: site.run(n, SLUG, *o))
    yield "tiebreak adduser", seconds(lambda: site.token("another", SLUG, "annotator"))
    engineer, annotator = (site.token(role, SLUG, role) for role in ("engineer", "annotator"))

    site.serve()
    site.close()
    yield (
        "Restart to first page",
        seconds(lambda: (site.serve(), httpx.get(f"{site.url}/sign-in/", trust_env=False))),
    )
    time.sleep(5)  # The worker starts, and the web server loads its slow libraries.
    with site.api(SLUG, engineer) as api:
        yield from time_pages(site, api)
        settle(api)
        yield "Linear retrain, from request to report", seconds(lambda: retrain(api))
        settle(api)
        yield (
            "Judging during a retrain, 95th percentile",
            judging_during(site, annotator, lambda: retrain(api)),
        )
        settle(api)
        more = write_project(site.folder, max(queries // 5, 100), annotators, first=queries)

        def upload() -> None:
            finish(
                api,
                api.post("imports/", files=[("file", (p.name, p.read_bytes())) for p in more]).json()["job"],
            )

        yield "Judging during an import, 95th percentile", judging_during(site, annotator, upload)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, nargs="+", default=[200, 50_000])
    parser.add_argument(
        "--databases", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite", "PostgreSQL"]
    )
    parser.add_argument("--verbose", action="store_true", help="print each time as it is measured")
    options = parser.parse_args()

    columns: dict[str, Timings] = {}
    for database in options.databases:
        for queries in options.queries:
            timings = columns[f"{database}, {queries:,} queries"] = {}
            with ExitStack() as stack:
                url = stack.enter_context(Postgres()).new_database() if database == "PostgreSQL" else ""
                site = stack.enter_context(
                    Site(stack.enter_context(tempfile.TemporaryDirectory()), DATABASE_URL=url)
                )
                for name, took in measure(site, queries, annotators=min(max(queries // 100, 8), 500)):
                    timings[name] = took
                    if options.verbose:
                        print(f"{took * 1000:9,.0f} ms  {name}", flush=True)

    print(f"| Milliseconds | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in dict.fromkeys(name for timings in columns.values() for name in timings):
        cells = (f"{timings[name] * 1000:,.0f}" if name in timings else "" for timings in columns.values())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
