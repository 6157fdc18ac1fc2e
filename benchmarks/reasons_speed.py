"""How long a query's page takes with its reasons, and trying new text on a large corpus, over HTTP."""

import argparse
import json
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.rank_latency import with_features, write_table
from benchmarks.retrieval import write_generated
from tests.harness import Site

QUERIES = 30


def print_row(label: str, client: httpx.Client, texts: list[str], **choices: object) -> None:
    taken = []
    for text in [texts[0], *texts]:
        started = time.perf_counter()
        response = client.get("evaluation/try/", params={"query": text, **choices})
        taken.append(1000 * (time.perf_counter() - started))
        if not any(row["reasons"] for row in response.raise_for_status().json()["ranking"]["results"]):
            raise RuntimeError(f"No reasons were given: {response.text[:200]}")
    median, tail = np.percentile(taken[1:], [50, 95])
    print(f"| {label} | {median:,.0f} ms | {tail:,.0f} ms |", flush=True)


def add_long_lists(site: Site, candidates: int, features: int) -> None:
    rng = np.random.default_rng(0)
    lists = [with_features(rng, 100 if number else candidates, features) for number in range(QUERIES)]
    texts = [f"query {number}" for number in range(QUERIES)]
    site.run("ingest", "long", write_table(site.folder / "long.jsonl", lists, texts))
    for kind in ("ranknet", "lambdamart"):
        site.run("train", "long", "--model", kind)


def add_corpus(site: Site, documents: int) -> list[str]:
    """Gives texts to try. The grades mean nothing: any model takes as long."""
    write_generated(site.folder, documents, QUERIES)
    site.run("ingest", "big", "documents.jsonl", "queries.jsonl")
    site.run("retrieve", "big")
    listing = "Candidate.objects.filter(query__project__slug='big').values('query__query_id', 'doc_id')"
    found = site.python(
        f"import json\nfrom annotations.models import Candidate\nprint(json.dumps([*{listing}]))"
    )
    grades = pl.DataFrame(json.loads(found)).rename({"query__query_id": "query_id"})
    grades.with_columns(grade=pl.int_range(pl.len()) % 3).write_ndjson(site.folder / "grades.jsonl")
    site.run("ingest", "big", "grades.jsonl")
    site.run("train", "big", "--model", "ranknet")
    return pl.read_ndjson(site.folder / "queries.jsonl")["query"].to_list()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=1000)
    parser.add_argument("--features", type=int, default=136)
    parser.add_argument("--documents", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        add_long_lists(site, options.candidates, options.features)
        texts = add_corpus(site, options.documents)
        tokens = {slug: site.token("engineer", slug, "engineer") for slug in ("long", "big")}
        site.serve()
        print("| Query | Median | 95th percentile |\n|---|--:|--:|")
        with site.api("long", tokens["long"]) as client:
            for model, name in enumerate(["linear", "LambdaMART"], start=1):
                label = f"Stored, {options.candidates:,} candidates with {options.features} features, {name}"
                print_row(label, client, ["q0"] * 10, model=model)
        with site.api("big", tokens["big"]) as client:
            print_row(f"New text, in {options.documents:,} documents", client, texts, search=True)


if __name__ == "__main__":
    main()
