"""Time and peak memory of `tiebreak ingest` on generated, graded candidates, start-up included.

The LETOR file has no document ids, as MSLR has none. Memory is the command's, without PostgreSQL's own.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from tests.harness import Postgres, Site

# Rows share all their features but the first with one of these, which makes the files quick to write.
PATTERNS = 2000
FEATURES, PER_QUERY = 136, 20


def patterns(features: int) -> list[list[str]]:
    """A mix of zeros, counts and six-digit decimals, like MSLR's."""
    rng = random.Random(0)
    makers = [lambda: "0", lambda: str(rng.randrange(500)), lambda: f"{rng.expovariate(0.3):.6f}"]
    return [[rng.choice(makers)() for _ in range(features - 1)] for _ in range(PATTERNS)]


def lines(format: str, candidates: int, features: int, per_query: int) -> Iterator[str]:
    if format == "letor":
        tails = [" ".join(f"{n}:{value}" for n, value in enumerate(row, 2)) for row in patterns(features)]
        for row in range(candidates):
            yield f"{row % 5} qid:{row // per_query} 1:{row} {tails[row % PATTERNS]}\n"
    else:
        tails = [",".join(row) for row in patterns(features)]
        yield "query_id,doc_id,grade," + ",".join(f"f{n + 1}" for n in range(features)) + "\n"
        for row in range(candidates):
            yield f"{row // per_query},d{row},{row % 5},{row},{tails[row % PATTERNS]}\n"


def write_file(
    folder: Path, format: str, candidates: int, features: int = FEATURES, per_query: int = PER_QUERY
) -> Path:
    path = folder / f"candidates.{format}"
    with path.open("w") as file:
        file.writelines(lines(format, candidates, features, per_query))
        os.fsync(file)
    return path


def measure(site: Site, path: Path, candidates: int) -> tuple[float, float, float]:
    """Seconds, seconds of CPU, and peak megabytes."""
    site.run("migrate")
    command = [site.program, "ingest", "big", str(path), "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, env=site.env, stdout=subprocess.PIPE) as process:
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status or not json.loads(report)["counts"]["candidates_with_features"] == candidates:
        raise SystemExit(f"The import of {path.name} failed or is incomplete.")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=1_000_000)
    parser.add_argument("--features", type=int, default=FEATURES)
    parser.add_argument("--per-query", type=int, default=PER_QUERY)
    parser.add_argument("--formats", nargs="+", choices=["letor", "csv"], default=["letor", "csv"])
    parser.add_argument(
        "--databases", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite", "PostgreSQL"]
    )
    options = parser.parse_args()

    print(f"{options.candidates:,} candidates, {options.features} features, {options.per_query} a query\n")
    print("| Format | File, MB | Database | Seconds | CPU seconds | Peak memory, MB |")
    print("|---|--:|---|--:|--:|--:|")
    for format in options.formats:
        with tempfile.TemporaryDirectory() as folder:
            path = write_file(Path(folder), format, options.candidates, options.features, options.per_query)
            for database in options.databases:
                with ExitStack() as stack:
                    url = stack.enter_context(Postgres()).new_database() if database == "PostgreSQL" else ""
                    site = Site(stack.enter_context(tempfile.TemporaryDirectory()), DATABASE_URL=url)
                    seconds, cpu, peak = measure(site, path, options.candidates)
                size = path.stat().st_size / 1e6
                print(
                    f"| {format} | {size:,.0f} | {database} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
