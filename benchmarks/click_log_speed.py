"""Time and peak memory of importing a generated click log, and of first counting it, start-up included.

Each search shows ten of its query's twelve documents. Queries follow Zipf's law, with a long tail.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from tests.harness import Postgres, Site

PAGE, QUERIES, DOCUMENTS, SEARCHES_AT_ONCE = 10, 200_000, 1_000_000, 20_000


def write_log(path: Path, searches: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for first in range(0, searches, SEARCHES_AT_ONCE):
            count = min(SEARCHES_AT_ONCE, searches - first)
            query = np.repeat((QUERIES ** rng.random(count)).astype(np.int64), PAGE)
            position = np.tile(np.arange(1, PAGE + 1), count)
            slot = position + np.repeat(rng.integers(0, 3, count), PAGE)
            search = np.repeat(np.arange(first, first + count), PAGE)
            pl.select(
                search_id=pl.format("4246c73e-e2d0-4088-a817-{}", pl.Series(search + 10**11)),
                query=pl.format("wireless thing {}", pl.Series(query)),
                doc_id=pl.format("B0{}", pl.Series((query * 7919 + slot * 104_729) % DOCUMENTS + 10**7)),
                position=pl.Series(position),
                clicked=pl.Series(rng.random(len(query)) < 0.3 / position).cast(pl.Int8),
                client_id=pl.format("visitor-{}", pl.Series(search // 3)),
            ).write_csv(file, include_header=not first)


def measure(site: Site, *arguments: str) -> tuple[dict, str]:
    """What the command printed, and cells for its seconds, seconds of CPU and peak megabytes."""
    started = time.perf_counter()
    with subprocess.Popen(
        [site.program, *arguments, "--json"], env=site.env, stdout=subprocess.PIPE
    ) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"`{arguments[0]}` failed.")
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return json.loads(printed), f"{seconds:.1f} | {cpu:.1f} | {usage.ru_maxrss * 1024 / 1e6:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--databases", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite"])
    options = parser.parse_args()
    searches = options.rows // PAGE
    with tempfile.TemporaryDirectory() as folder:
        write_log(path := Path(folder) / "clicks.csv", searches)
        print(f"{searches * PAGE:,} rows, {path.stat().st_size / 1e6:,.0f} MB of CSV\n")
        print("| Command | Database | Seconds | CPU seconds | Peak memory, MB |\n|---|---|--:|--:|--:|")
        for database in options.databases:
            with ExitStack() as stack:
                url = stack.enter_context(Postgres()).new_database() if database == "PostgreSQL" else ""
                site = Site(stack.enter_context(tempfile.TemporaryDirectory()), DATABASE_URL=url)
                site.run("migrate")
                print(
                    f"| `ingest` | {database} | {measure(site, 'ingest', 'big', str(path))[1]} |", flush=True
                )
                report, cells = measure(site, "clicks", "big")
                if (report["log"]["searches"], report["log"]["shown"]) != (searches, searches * PAGE):
                    raise SystemExit("The counts are not those of the log.")
                print(f"| `clicks` | {database} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
