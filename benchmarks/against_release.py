"""Imports, `agreement` and `export letor`, beside an earlier commit in the same run.

    python -m benchmarks.against_release candidates texts reports [--databases SQLite PostgreSQL]

candidates  `ingest` of a million candidates with 136 features, as in `million_candidates`
texts       100,000 texts by API, as in `import_export`; the median of three
reports     on the project of `scale`. The earlier commit imports it, and this one migrates it
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks import import_export, million_candidates
from benchmarks.scale import SLUG, seconds, write_project
from tests.harness import Postgres, Site

ROOT = Path(__file__).parent.parent
COMMANDS = {
    "agreement": ["agreement", SLUG],
    "export letor": ["export", SLUG, "letor", "--output", "export"],
}
# Gives an empty installation of the code in a folder, which is closed before the next is made.
NewSite = Callable[[Path], Site]
# What was timed, then its seconds and its own CPU seconds, with the earlier code and with this.
Row = tuple[str, list[tuple[float, float | None]]]


def check_out(commit: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    return folder


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def candidates(
    new_site: NewSite, codes: list[Path], folder: Path, options: argparse.Namespace
) -> Iterator[Row]:
    count = round(1_000_000 * options.size)
    for format in options.formats:
        path = million_candidates.write_file(folder, format, count)
        times = [million_candidates.measure(new_site(code), path, count)[:2] for code in codes]
        path.unlink()
        yield f"ingest {count:,} candidates from {format}", times


def texts(new_site: NewSite, codes: list[Path], folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    pairs = import_export.generate(round(100_000 * options.size))
    small, table = (
        import_export.tables_of(some)[0] for some in (pairs[: import_export.WARM_UP_PAIRS], pairs)
    )

    def median_time(site: Site) -> float:
        slugs, times = ["warm-up", "first", "second", "third"], []
        clients = [site.api(slug, site.token("engineer", slug, "engineer")) for slug in slugs]
        site.serve()
        for api, content in zip(clients, [small, table, table, table], strict=True):
            with api:
                times.append(seconds(lambda a=api, c=content: import_export.upload(a, c)))
                import_export.wait_until_idle(api)
        return statistics.median(times[1:])

    yield f"import {2 * len(pairs):,} texts by API", [(median_time(new_site(code)), None) for code in codes]


def reports(new_site: NewSite, codes: list[Path], folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    """No stored report is shown by other code."""
    queries, site = round(50_000 * options.size), new_site(codes[0])
    site.run("ingest", SLUG, *write_project(folder, queries, annotators=min(max(queries // 100, 8), 500)))
    times: dict[str, list[tuple[float, float | None]]] = {name: [] for name in COMMANDS}
    for code in codes:
        site.env["PYTHONPATH"] = str(code)
        site.run("migrate")
        for name, command in COMMANDS.items():
            before = cpu_seconds()
            times[name].append((seconds(lambda c=command: site.run(*c)), cpu_seconds() - before))
    yield from times.items()


def main() -> None:
    works = {work.__name__: work for work in (candidates, texts, reports)}
    databases = ["SQLite", "PostgreSQL"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("works", nargs="+", choices=works)
    parser.add_argument("--commit", default="2251a84")
    parser.add_argument("--size", type=float, default=1, help="as a share of the full size")
    parser.add_argument("--databases", nargs="+", choices=databases, default=databases)
    parser.add_argument("--formats", nargs="+", choices=["letor", "csv"], default=["letor"])
    options = parser.parse_args()

    print(f"| Database | Work | {options.commit}, s | Now, s | Faster | CPU then, s | CPU now, s |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as last_site:
        folder = Path(scratch)
        codes = [check_out(options.commit, folder / "earlier"), ROOT]
        subprocess.run([sys.executable, "-m", "compileall", "-q", "-x", r"/\.", *codes], check=True)
        for database in options.databases:

            def new_site(code: Path, database: str = database) -> Site:
                last_site.close()
                os.sync()
                url = last_site.enter_context(Postgres()).new_database() if database == "PostgreSQL" else ""
                home = last_site.enter_context(tempfile.TemporaryDirectory())
                return last_site.enter_context(Site(home, DATABASE_URL=url, PYTHONPATH=str(code)))

            for work in options.works:
                for name, ((old, old_cpu), (new, new_cpu)) in works[work](new_site, codes, folder, options):
                    cpu = f"{old_cpu:.1f} | {new_cpu:.1f}" if old_cpu else " | "
                    print(
                        f"| {database} | {name} | {old:.2f} | {new:.2f} | {old / new:.1f}× | {cpu} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
