"""Importing candidates with text, and exporting judgments, beside Label Studio on the same database.

    python -m benchmarks.import_export [--candidates 100000] [--databases sqlite postgresql]

Both get the same generated text and simulated answers, over HTTP. A task in Label Studio holds two
candidates, and each pair has two judgments. Its export repeats the tasks' text, so Tiebreak's is also timed
together with its export of the candidates.
"""

import argparse
import random
import string
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import httpx
import orjson

from benchmarks.label_studio import DEFAULT_HOME, LabelStudio
from tests.harness import Postgres, Site, wait_for

PAIRS_A_QUERY = 10
TEXT_CHARACTERS = 300
# Both servers first import a few, so that neither is timed while it loads its code.
WARM_UP_PAIRS = 10
ANSWERS = ["left", "right"]

# The query, the left text and the right text.
Pair = tuple[str, str, str]


def generate(candidates: int) -> list[Pair]:
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(20_000)]

    def text() -> str:
        return " ".join(chance.choices(words, k=60))[:TEXT_CHARACTERS]

    queries = [" ".join(chance.choices(words, k=3)) for _ in range(candidates // 2 // PAIRS_A_QUERY + 1)]
    return [(queries[n // PAIRS_A_QUERY], text(), text()) for n in range(candidates // 2)]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def time_label_studio(pairs: list[Pair], home: Path, postgres: Postgres | None) -> dict[str, float]:
    tasks = orjson.dumps(
        [{"data": dict(zip(("query", "left", "right"), pair, strict=True))} for pair in pairs]
    )
    with LabelStudio(home, postgres) as peer:
        peer.import_pairs(warm_up := peer.new_project(), pairs[:WARM_UP_PAIRS], ANSWERS)
        peer.export(warm_up)
        plain, judged = peer.new_project(), peer.new_project(overlap=len(ANSWERS))
        importing, count = timed(lambda: peer.import_json(plain, tasks))
        assert count == len(pairs)
        peer.import_pairs(judged, pairs, ANSWERS)
        peer.settle()
        exporting, exported = timed(lambda: peer.export(judged))
        assert sum(len(task["annotations"]) for task in orjson.loads(exported)) == len(pairs) * len(ANSWERS)
    return {"import": importing, "export": exporting}


def tables_of(pairs: list[Pair]) -> tuple[bytes, bytes]:
    """The candidates and the judgments, as JSON Lines."""
    candidates, judgments = [], []
    for number, (query, *texts) in enumerate(pairs):
        query_id, ids = f"q{number // PAIRS_A_QUERY}", [f"d{number}a", f"d{number}b"]
        for doc_id, text in zip(ids, texts, strict=True):
            candidates.append({"query_id": query_id, "query": query, "doc_id": doc_id, "text": text})
        for person, choice in enumerate(ANSWERS):
            answer = {"choice": choice, "annotator": f"simulated-{person}", "seconds": 2.0}
            judgments.append({"query_id": query_id, "left": ids[0], "right": ids[1], **answer})
    return b"\n".join(map(orjson.dumps, candidates)), b"\n".join(map(orjson.dumps, judgments))


def upload(api: httpx.Client, table: bytes) -> None:
    started = api.post("imports/", files={"file": ("table.jsonl", table)}).raise_for_status().json()

    def ended() -> dict[str, Any] | None:
        found = api.get(f"imports/{started['id']}/").raise_for_status().json()
        return None if found["status"] == "staging" else found

    outcome = wait_for(ended, "the import", seconds=1800)
    assert outcome["status"] == "published", outcome


def wait_until_idle(api: httpx.Client) -> None:
    wait_for(lambda: all(job["finished_at"] for job in api.get("jobs/").json()["results"]), "the worker")


def time_tiebreak(pairs: list[Pair], postgres: Postgres | None) -> dict[tuple[str, str], float]:
    candidates, judgments = tables_of(pairs)
    database, times = postgres.new_database() if postgres else "", {}
    with tempfile.TemporaryDirectory() as folder, Site(folder, DATABASE_URL=database) as site:
        api = site.api("pairs", site.token("engineer", "pairs", "engineer"))
        warm_up = site.api("warm-up", site.token("engineer", "warm-up", "engineer"))
        site.serve()
        upload(warm_up, tables_of(pairs[:WARM_UP_PAIRS])[0])
        wait_until_idle(warm_up)
        times["import", "by API"], _ = timed(lambda: upload(api, candidates))
        upload(api, judgments)
        wait_until_idle(api)

        def download(path: str, header: int = 0) -> float:
            seconds, content = timed(lambda: api.get(f"exports/{path}").raise_for_status().content)
            assert content.count(b"\n") == 2 * len(pairs) + header
            return seconds

        times["export", "by API"] = download("judgments/?format=jsonl")
        times["export", "by API, as CSV"] = download("judgments/?format=csv", header=1)
        times["export", "by API, with the candidates"] = times["export", "by API"] + download("candidates/")
        command = ["export", "pairs", "judgments", "--output", "judgments.jsonl"]
        times["export", "by command, start-up included"], _ = timed(lambda: site.run(*command))
        (site.folder / "candidates.jsonl").write_bytes(candidates)
        command = ["ingest", "another", "candidates.jsonl"]
        times["import", "by command, start-up included"], _ = timed(lambda: site.run(*command))
    return times


def main() -> None:
    names = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--candidates", type=int, default=100_000, help="and as many judgments")
    parser.add_argument("--databases", nargs="+", choices=names, default=list(names))
    parser.add_argument("--label-studio", type=Path, default=DEFAULT_HOME, help="its virtual environment")
    options = parser.parse_args()
    pairs = generate(options.candidates)
    work = {
        "import": f"Import {2 * len(pairs):,} candidates",
        "export": f"Export {2 * len(pairs):,} judgments",
    }

    print("| Database | Work | Tiebreak | Label Studio | Times as fast |\n|---|---|--:|--:|--:|", flush=True)
    for database in options.databases:
        with Postgres() if database == "postgresql" else nullcontext() as postgres:
            ours = time_tiebreak(pairs, postgres)
            print(f"Timing Label Studio on {names[database]}", file=sys.stderr)
            theirs = time_label_studio(pairs, options.label_studio, postgres)
        for (kind, way), seconds in sorted(ours.items(), key=lambda item: item[0][0] == "export"):
            figures = f"{seconds:.2f} s | {theirs[kind]:.1f} s | {theirs[kind] / seconds:.1f}"
            print(f"| {names[database]} | {work[kind]} {way} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
