"""`agreement` and `export letor` on the project of `scale`, beside an earlier commit in the same run.

    python -m benchmarks.against_release [--commit 2251a84] [--queries 50000] [--database SQLite]

The earlier commit imports the project, and this one migrates it, so both read the same rows.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.scale import SLUG, seconds, write_project
from tests.harness import Postgres, Site

ROOT = Path(__file__).parent.parent
COMMANDS = {
    "agreement": ["agreement", SLUG],
    "export letor": ["export", SLUG, "letor", "--output", "export"],
}


def check_out(commit: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    return folder


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_commands(site: Site, code: Path) -> dict[str, tuple[float, float]]:
    """Seconds, and seconds of the command's own CPU. No stored report is shown by other code."""
    site.env["PYTHONPATH"] = str(code)
    subprocess.run([sys.executable, "-m", "compileall", "-q", "-x", r"/\.", str(code)], check=True)
    site.run("migrate")
    times = {}
    for name, command in COMMANDS.items():
        before = cpu_seconds()
        times[name] = seconds(lambda c=command: site.run(*c)), cpu_seconds() - before
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--commit", default="2251a84")
    parser.add_argument("--queries", type=int, default=50_000)
    parser.add_argument("--database", choices=["SQLite", "PostgreSQL"], default="SQLite")
    options = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(Postgres()).new_database() if options.database == "PostgreSQL" else ""
        earlier = check_out(options.commit, folder / "earlier")
        site = Site(folder / "site", DATABASE_URL=url, PYTHONPATH=str(earlier))
        files = write_project(folder, options.queries, annotators=min(max(options.queries // 100, 8), 500))
        site.run("ingest", SLUG, *files)
        then, now = time_commands(site, earlier), time_commands(site, ROOT)

    print(f"| {options.database} | {options.commit}, s | Now, s | Faster | CPU then, s | CPU now, s |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in COMMANDS:
        (old, old_cpu), (new, new_cpu) = then[name], now[name]
        print(f"| {name} | {old:.1f} | {new:.1f} | {old / new:.1f}× | {old_cpu:.1f} | {new_cpu:.1f} |")


if __name__ == "__main__":
    main()
