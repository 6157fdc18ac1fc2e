"""Time of the background job that plans 200 pairs, from reading the database to filling the queue.

The project is generated, and every candidate has an imported grade.
"""

import argparse
import json
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.million_candidates import lines
from tests.harness import Postgres, Site

PLAN = """
import json, time
from projects.jobs import enqueue
from projects.jobs.inline import running_jobs_here
from projects.models import Project

for _ in range(3):
    started, cpu = time.perf_counter(), time.process_time()
    with running_jobs_here():
        job = enqueue(Project.objects.get(), "plan_guided")
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    job.refresh_from_db()
    print(json.dumps([job.result["queued"], seconds, cpu]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=1_000_000)
    parser.add_argument("--features", type=int, default=136)
    parser.add_argument("--per-query", type=int, default=20)
    parser.add_argument("--databases", nargs="+", choices=["SQLite", "PostgreSQL"], default=["SQLite"])
    options = parser.parse_args()

    print(f"{options.candidates:,} candidates and as many judgments, {options.features} features\n")
    print("| Database | Plan | Pairs queued | Seconds | CPU seconds |")
    print("|---|---|--:|--:|--:|")
    for database in options.databases:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            with (folder / "candidates.txt").open("w") as file:
                file.writelines(lines("letor", options.candidates, options.features, options.per_query))
            url = stack.enter_context(Postgres()).new_database() if database == "PostgreSQL" else ""
            site = Site(folder, DATABASE_URL=url)
            site.run("ingest", "big", "candidates.txt", "--split", "train")
            for plan, line in zip(("First", "Second", "Third"), site.python(PLAN).splitlines(), strict=True):
                queued, seconds, cpu = json.loads(line)
                print(f"| {database} | {plan} | {queued} | {seconds:.2f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    main()
