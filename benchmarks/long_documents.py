"""Peak memory of the automatic plan and of training on long documents. It does not depend on the clock."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import orjson

from tests.harness import Site

WORDS = np.array([f"w{number:05}" for number in range(50_000)])
PLAN = """
from projects.jobs import enqueue
from projects.jobs.inline import running_jobs_here
from projects.models import Project
with running_jobs_here():
    enqueue(Project.objects.get(), "plan_guided")
"""
# What is measured, and on how many documents of how many kilobytes.
CASES = [
    ("The automatic plan", ["shell", "--no-imports", "-c", PLAN], 5000, 20),
    ("Training", ["train", "long", "--model", "ranknet"], 200, 900),
]


def write_table(path: Path, documents: int, kilobytes: int) -> Path:
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for number in range(documents):
            text = " ".join(WORDS[rng.zipf(1.2, kilobytes * 1000 // 7) % len(WORDS)].tolist())
            row = {"query": f"w00001 {WORDS[number // 10]}", "doc_id": f"d{number}", "grade": number % 3}
            file.write(orjson.dumps(row | {"text": text}) + b"\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tree", type=Path, default=Path(__file__).parents[1], help="a clone of another version"
    )
    tree = parser.parse_args().tree.resolve()
    print("| Work | Documents | Peak memory, MB |\n|---|---|--:|")
    for label, arguments, documents, kilobytes in CASES:
        with tempfile.TemporaryDirectory() as folder:
            site = Site(folder, PYTHONPATH=str(tree))
            site.run("ingest", "long", write_table(site.folder / "long.jsonl", documents, kilobytes))
            with subprocess.Popen(
                [site.program, *arguments], env=site.env, stdout=subprocess.DEVNULL
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{label} failed.")
        print(
            f"| {label} | {documents:,} of {kilobytes} kB | {usage.ru_maxrss * 1024 / 1e6:,.0f} |", flush=True
        )


if __name__ == "__main__":
    main()
