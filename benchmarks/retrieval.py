"""`tiebreak retrieve`: its recall on a judged corpus, or its time and memory on a generated one.

The judged corpus is a folder with corpus.jsonl.gz and judgments.tsv.gz (Metarank's MSRD). Generated
documents have a title of 5 words and a text of 25, and queries 2 to 5 words of some document. Words follow
Zipf's law, so most queries hold a word that a large share of the documents has.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from tests.harness import Site

VOCABULARY, TITLE, TEXT = 200_000, 5, 25
DOCUMENTS_A_PART = 50_000


def recall(site: Site, folder: Path, embedding_model: str) -> None:
    judged = pl.read_csv(folder / "judgments.tsv.gz", separator="\t", quote_char=None, infer_schema=False)
    # Only the queries are imported, so the search cannot see what was judged.
    judged.select("query_id", "query").unique().write_ndjson(site.folder / "queries.jsonl")
    site.run("ingest", "movies", folder / "corpus.jsonl.gz", "queries.jsonl")
    if embedding_model:
        site.env["TIEBREAK_EMBEDDING_MODELS"] = embedding_model
        choosing = f"Project.objects.update(embedding_model={embedding_model!r})"
        site.python(f"from projects.models import Project\n{choosing}")
    site.run("retrieve", "movies", "--top", 50)
    listing = "print(json.dumps(list(Candidate.objects.values_list('query__query_id', 'doc_id'))))"
    found = json.loads(site.python(f"import json\nfrom annotations.models import Candidate\n{listing}"))
    pairs = set(map(tuple, found))
    relevant = judged.filter(pl.col("grade") != "0").select("query_id", "doc_id").unique()
    relevant = relevant.with_columns(found=pl.Series([row in pairs for row in relevant.iter_rows()]))
    by_query = relevant.group_by("query_id").agg(pl.col("found").mean())
    print(f"In the top 50: {relevant['found'].mean():.1%} of {len(relevant):,} relevant documents,", end=" ")
    print(f"and on average {by_query['found'].mean():.1%} for each of {len(by_query):,} queries.")


def write_generated(folder: Path, documents: int, queries: int) -> None:
    rng = np.random.default_rng(0)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (VOCABULARY, 9))
    words = pl.Series(
        ["".join(row[:size]) for row, size in zip(letters, rng.integers(3, 10, VOCABULARY), strict=True)]
    )
    chances = 1 / np.arange(1, VOCABULARY + 1)
    with (folder / "documents.jsonl").open("wb") as file:
        for start in range(0, documents, DOCUMENTS_A_PART):
            size = min(DOCUMENTS_A_PART, documents - start)
            drawn = rng.choice(VOCABULARY, size * (TITLE + TEXT), p=chances / chances.sum())
            lists = words.gather(drawn).reshape((size, -1)).arr.to_list()
            texts = {
                "title": lists.list.head(TITLE).list.join(" "),
                "text": lists.list.tail(TEXT).list.join(" "),
            }
            pl.DataFrame({"id": [f"d{start + row}" for row in range(size)], **texts}).write_ndjson(file)
    asked = [
        " ".join(rng.choice(row, rng.integers(2, 6), replace=False))
        for row in lists.gather(rng.integers(0, size, queries)).to_list()
    ]
    pl.DataFrame({"query_id": [f"q{n}" for n in range(queries)], "query": asked}).write_ndjson(
        folder / "queries.jsonl"
    )


def timed(site: Site, *arguments: str) -> dict[str, int]:
    """Prints a row of the table, and gives what the command imported."""
    started, command = time.perf_counter(), [site.program, *arguments, "--json"]
    with subprocess.Popen(command, env=site.env, cwd=site.folder, stdout=subprocess.PIPE) as process:
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments[0]} failed.")
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(
        f"| `{arguments[0]}` | {seconds:.1f} | {cpu:.1f} | {usage.ru_maxrss * 1024 / 1e6:,.0f} |", flush=True
    )
    return json.loads(report)["counts"]


def speed(site: Site, documents: int, queries: int) -> None:
    write_generated(site.folder, documents, queries)
    site.run("migrate")
    print(f"{documents:,} documents and {queries:,} queries, on SQLite, start-up included.\n")
    print("| Command | Seconds | CPU seconds | Peak memory, MB |\n|---|--:|--:|--:|")
    timed(site, "ingest", "big", "documents.jsonl", "queries.jsonl")
    print(f"\nIt stored {timed(site, 'retrieve', 'big')['candidates']:,} candidates.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, nargs="?", help="a judged corpus; without one, speed is measured"
    )
    parser.add_argument("--embedding-model", default="", help="for the judged corpus")
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.folder:
            recall(Site(folder), options.folder.resolve(), options.embedding_model)
        else:
            speed(Site(folder), options.documents, options.queries)


if __name__ == "__main__":
    main()
