"""How long `rank/` takes to answer over HTTP, from a real server, on generated data."""

import argparse
import re
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import orjson
import psutil

from tests.harness import Postgres, Site

QUERIES, WARM_UP = 40, 20
WORDS = np.array([f"w{number}x" for number in range(3000)])


def with_features(rng: np.random.Generator, count: int, width: int) -> list[tuple[dict, int]]:
    """Candidates as `rank/` takes them, each with a grade."""
    values = rng.normal(size=(count, width)).round(4)
    grades = np.digitize(values[:, :5].sum(axis=1) + rng.normal(size=count), [0, 2]).tolist()
    names = [f"f{column + 1}" for column in range(width)]
    return [
        ({"doc_id": f"d{row}", "features": dict(zip(names, values[row].tolist(), strict=True))}, grades[row])
        for row in range(count)
    ]


def with_text(
    rng: np.random.Generator, count: int, query: list[str], length: int = 50
) -> list[tuple[dict, int]]:
    def words(size: int) -> list[str]:
        return WORDS[rng.zipf(1.3, size) % len(WORDS)].tolist()

    return [
        (
            {
                "doc_id": f"d{row}",
                "fields": {"title": " ".join(query[:shared] + words(5)), "body": " ".join(words(length))},
            },
            shared,
        )
        for row, shared in enumerate(rng.integers(0, 3, count).tolist())
    ]


def write_table(path: Path, lists: list[list[tuple[dict, int]]], queries: list[str]) -> Path:
    with path.open("wb") as file:
        for number, (candidates, query) in enumerate(zip(lists, queries, strict=True)):
            for candidate, grade in candidates:
                row = {
                    "query_id": f"q{number}",
                    "query": query,
                    "doc_id": candidate["doc_id"],
                    "grade": grade,
                }
                file.write(
                    orjson.dumps(row | candidate.get("features", {}) | candidate.get("fields", {})) + b"\n"
                )
    return path


def milliseconds(
    client: httpx.Client, body: dict, requests: int, candidates: int, warm_up: int
) -> np.ndarray:
    content, taken = orjson.dumps(body), []
    for _ in range(warm_up + requests):
        started = time.perf_counter()
        response = client.post("rank/", content=content, headers={"Content-Type": "application/json"})
        taken.append(time.perf_counter() - started)
        if len(orjson.loads(response.raise_for_status().content)["results"]) != candidates:
            raise RuntimeError(f"Not every candidate was ranked: {response.text[:200]}")
    return 1000 * np.array(taken[warm_up:])


def usage(server: int) -> tuple[float, float]:
    """The seconds of CPU that a server has used, and the peak megabytes of its largest process (on Linux)."""
    processes = psutil.Process(server).children(recursive=True)
    statuses = [Path(f"/proc/{process.pid}/status").read_text() for process in processes]
    peak = max(int(size) for status in statuses for size in re.findall(r"VmHWM:\s*(\d+)", status))
    return sum(sum(process.cpu_times()[:2]) for process in processes), peak * 1024 / 1e6


def measure(version: str, tree: Path, options: argparse.Namespace) -> None:
    rng, count = np.random.default_rng(0), options.candidates
    queries = [" ".join(rng.choice(WORDS, 3)) for _ in range(QUERIES)]
    lists = {
        "features": [with_features(rng, count, options.features) for _ in queries],
        "text": [with_text(rng, count, query.split()) for query in queries],
    }
    named, texts = ([candidate for candidate, _ in lists[project][0]] for project in lists)
    listed = [{**candidate, "features": list(candidate["features"].values())} for candidate in named]
    long = [candidate for candidate, _ in with_text(rng, options.long_list, queries[0].split(), 500)]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(Postgres()).new_database() if options.postgres else ""
        site, clients = stack.enter_context(Site(folder, DATABASE_URL=database, PYTHONPATH=str(tree))), {}
        for project in lists:
            site.run("ingest", project, write_table(folder / f"{project}.jsonl", lists[project], queries))
            site.run("train", project, "--model", "ranknet")
            clients[project] = stack.enter_context(
                site.api(project, site.token("engineer", project, "engineer"))
            )
        site.run("train", "features", "--model", "lambdamart")
        server = site.serve().pid
        time.sleep(8)  # The worker starts after the web server, and its start-up is not part of ranking.

        width, query = f"{count}, {options.features} features", {"query": queries[0]}
        cases = [
            (f"{width} by name", "linear", "features", {"candidates": named}),
            (f"{width} as lists", "linear", "features", {"candidates": listed}),
            (f"{width} by name", "LambdaMART", "features", {"candidates": named, "model": 2}),
            (f"{width}, stored", "linear", "features", {"query_id": "q0"}),
            (f"{width} by name, explained", "linear", "features", {"candidates": named, "explain": True}),
            (f"{count}, a title and 50 words", "linear", "text", {**query, "candidates": texts}),
            (f"{len(long):,}, a title and 500 words", "linear", "text", {**query, "candidates": long}),
        ]
        for label, model, project, body in cases:
            size, before = len(body.get("candidates", named)), usage(server)[0]
            requests, warm_up = (3, 0) if body.get("candidates") is long else (options.requests, WARM_UP)
            median, tail = np.percentile(
                milliseconds(clients[project], body, requests, size, warm_up), [50, 95]
            )
            after, peak = usage(server)
            cpu = 1000 * (after - before) / (requests + warm_up)
            figures = f"{median:,.1f} ms | {tail:,.1f} ms | {cpu:,.1f} ms | {peak:.0f} MB"
            print(f"| {version} | {label} | {model} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=100)
    parser.add_argument("--features", type=int, default=136)
    parser.add_argument("--requests", type=int, default=300)
    parser.add_argument("--long-list", type=int, default=10_000, help="candidates in the last case")
    parser.add_argument("--postgres", action="store_true", help="use PostgreSQL, not SQLite")
    parser.add_argument("--beside", type=Path, help="a clone of another version, to measure too")
    options = parser.parse_args()
    print(f"{options.requests} requests in turn, on {'PostgreSQL' if options.postgres else 'SQLite'}.\n")
    print("| Version | Candidates | Model | Median | 95th percentile | Server's CPU | Peak memory so far |")
    print("|---|---|---|--:|--:|--:|--:|")
    measure("this", Path(__file__).resolve().parents[1], options)
    if options.beside:
        measure(options.beside.name, options.beside.resolve(), options)


if __name__ == "__main__":
    main()
