"""Judgments a second and CPU for each, over HTTP against `tiebreak serve`, beside Label Studio."""

import argparse
import http.client
import json
import math
import random
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from benchmarks.label_studio import DEFAULT_HOME, LabelStudio, cpu_seconds
from tests.harness import Postgres, Site

SLUG, PASSWORD = "benchmark", "a long benchmark password"
OVERLAP, CANDIDATES, QUEUED_A_QUERY, BATCH = 3, 30, 100, 5
# As in the desk's deck.js.
DESK_TAKES = 10
WORDS = ["oak", "pine", "desk", "table", "lamp", "chair", "shelf", "solid", "wide", "folding", "corner"]


def texts(queries: int) -> Iterator[tuple[str, list[str]]]:
    """Each query, and the 300-character texts of its candidates."""
    chance = random.Random(0)
    for _ in range(queries):
        candidates = [" ".join(chance.choices(WORDS, k=80))[:300] for _ in range(CANDIDATES)]
        yield " ".join(chance.sample(WORDS, 2)), candidates


def inside(site: Site, call: str) -> Any:
    return json.loads(site.python(f"from benchmarks import judging_site; judging_site.{call}"))


def new_site(folder: str, postgres: Postgres | None = None) -> Site:
    database = postgres.new_database() if postgres else ""
    site = Site(folder, DATABASE_URL=database, PYTHONPATH=str(Path(__file__).resolve().parent.parent))
    site.env["DJANGO_SETTINGS_MODULE"] = "benchmarks.ceiling.settings"
    site.run("migrate")
    return site


class Annotator:
    """On the standard library's client, which leaves more of the processor to the server than httpx does."""

    def __init__(self, site: Site, token: str) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=120)
        self.headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        self.in_hand: list[dict[str, Any]] = []

    def post(self, path: str, body: Any) -> Any:
        self.connection.request(
            "POST", f"/api/v1/projects/{SLUG}/{path}", json.dumps(body).encode(), self.headers
        )
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{path} answered {response.status}: {content[:300]!r}")
        return json.loads(content)

    def _answers(self, count: int) -> list[dict[str, Any]]:
        assignments = self.post("assignments/", {"count": count, "html": True})["assignments"]
        if len(assignments) < count:
            raise RuntimeError("The queue ran out. Use more --pairs, or fewer --seconds.")
        return [{"assignment": one["id"], "choice": "left", "key": str(uuid.uuid4())} for one in assignments]

    def judge(self, count: int) -> int:
        answers = self._answers(count)
        self.post("judgments/", answers if count > 1 else answers[0])
        return count

    def judge_as_the_desk(self) -> int:
        """Takes several pairs when it has run out, and sends each answer by itself."""
        self.in_hand = self.in_hand or self._answers(DESK_TAKES)
        self.post("judgments/", [self.in_hand.pop(0)])
        return 1

    def insert(self) -> int:
        self.post("ceiling/", {"choice": "left"})
        return 1


@dataclass(frozen=True)
class Result:
    per_second: float
    cpu_ms: float
    median_ms: float
    slowest_ms: float
    failed: int


def measure(steps: Sequence[Callable[[], int]], seconds: float, cpu: Callable[[], float]) -> Result:
    """Repeats each step in a thread of its own. A step gives how many judgments it stored."""

    def repeat(step: Callable[[], int], until: float) -> list[tuple[int, float]]:
        timed = []
        while not timed or time.perf_counter() < until:
            started = time.perf_counter()
            timed.append((step(), time.perf_counter() - started))
        return timed

    def run(duration: float) -> list[tuple[int, float]]:
        with ThreadPoolExecutor(len(steps)) as pool:
            until = time.perf_counter() + duration
            return [one for timed in pool.map(partial(repeat, until=until), steps) for one in timed]

    run(min(seconds / 5, 1))
    cpu_before, started = cpu(), time.perf_counter()
    timed = run(seconds)
    elapsed, used = time.perf_counter() - started, cpu() - cpu_before
    stored, times = sum(count for count, _ in timed), sorted(took * 1000 for count, took in timed if count)
    slowest = times[math.ceil(0.95 * len(times)) - 1]
    return Result(
        stored / elapsed, 1000 * used / stored, statistics.median(times), slowest, len(timed) - len(times)
    )


def measure_tiebreak(
    options: argparse.Namespace, postgres: Postgres | None, planner: str
) -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as folder, new_site(folder, postgres) as site:
        tokens = inside(site, f"build({options.pairs}, {options.annotators}, {planner!r})")
        pids = [site.serve().pid, *([postgres.pid] if postgres else [])]
        # The worker starts after the web server, and its start-up is not part of judging.
        time.sleep(5)

        def timed(step: Callable[[Annotator], int]) -> Result:
            steps = [partial(step, Annotator(site, token)) for token in tokens]
            return measure(steps, options.seconds, lambda: cpu_seconds(*pids))

        def rows(name: str) -> dict[str, Result]:
            return {
                f"{name}, a pair at a time": timed(lambda annotator: annotator.judge(1)),
                f"{name}, as the desk calls": timed(Annotator.judge_as_the_desk),
            }

        def rows_after(stored: int) -> dict[str, Result]:
            return rows(f"Queued pairs, {inside(site, f'store_judgments({stored})'):,} judgments stored")

        if planner != "manual":
            return rows("Default planner")
        results = rows_after(options.few)
        results[f"Queued pairs, {BATCH} to a request"] = timed(lambda annotator: annotator.judge(BATCH))
        results["Ceiling: one request, one INSERT"] = timed(Annotator.insert)
        return results | (rows_after(options.many) if options.many else {})


def measure_label_studio(options: argparse.Namespace, postgres: Postgres | None) -> Result:
    with LabelStudio(options.label_studio, postgres) as peer:
        project, chance = peer.new_project(overlap=OVERLAP), random.Random(0)
        queries = texts(math.ceil(options.pairs / QUEUED_A_QUERY))
        pairs = [
            (query, *chance.sample(candidates, 2))
            for query, candidates in queries
            for _ in range(QUEUED_A_QUERY)
        ]
        peer.import_pairs(project, pairs[: options.pairs])
        peer.settle()

        def judge(client: httpx.Client) -> int:
            try:
                return int(peer.judge(client, project))
            except httpx.HTTPStatusError:  # On SQLite it can answer "database is locked".
                return 0

        steps = [partial(judge, peer.annotator(number)) for number in range(options.annotators)]
        return measure(steps, options.peer_seconds, peer.cpu_seconds)


def report(database: str, results: dict[str, Result], peer: Result | None) -> None:
    for name, result in (results | ({"Label Studio": peer} if peer else {})).items():
        ratios = ["", ""]
        if peer:
            ratios = [f"{result.per_second / peer.per_second:.0f}×", f"1/{peer.cpu_ms / result.cpu_ms:.0f}"]
        figures = (result.per_second, result.cpu_ms, result.median_ms, result.slowest_ms)
        cells = [database, name, *(f"{figure:,.1f}" for figure in figures), str(result.failed), *ratios]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100_000, help="queued, each for three people")
    parser.add_argument("--annotators", type=int, default=8)
    parser.add_argument("--few", type=int, default=10_000, help="judgments stored at the start")
    parser.add_argument("--many", type=int, default=1_000_000, help="and for the last row; 10 a pair at most")
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--peer-seconds", type=float, default=20, help="0 leaves Label Studio out")
    parser.add_argument(
        "--databases", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite", "PostgreSQL"]
    )
    parser.add_argument("--label-studio", type=Path, default=DEFAULT_HOME, help="its virtual environment")
    options = parser.parse_args()

    print(f"{options.pairs:,} queued pairs, overlap {OVERLAP}, {options.annotators} annotators.")
    print("A round sends answers, after fetching pairs if it has none.")
    print("CPU is that of the server, its worker and the database.\n")
    columns = "Judgments a second | CPU ms each | Median ms a round | 95th percentile | Failed | Speed | CPU"
    print(f"| Database | What | {columns} |\n|---|---|{'--:|' * 7}", flush=True)
    for database in options.databases:
        with ExitStack() as stack:
            postgres = stack.enter_context(Postgres()) if database == "PostgreSQL" else None
            print(f"Measuring on {database}", file=sys.stderr)
            results = measure_tiebreak(options, postgres, "guided") | measure_tiebreak(
                options, postgres, "manual"
            )
            report(
                database, results, measure_label_studio(options, postgres) if options.peer_seconds else None
            )


if __name__ == "__main__":
    main()
