"""Choosing a project's queries from its click log, so that they stand for real traffic."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from annotations.clicks.counts import Counts
from annotations.clicks.matching import match_queries
from annotations.importing.loading import import_rows
from annotations.index import load_index
from annotations.models import Document, Query
from formats.mapping import Mapping
from formats.rows import Tables
from projects.db.bulk import chunks
from projects.jobs import RunningJob
from projects.models import Project

MOST_CANDIDATES = 50
_KINDS = Mapping(files={"queries": {"kind": "queries"}, "results": {"kind": "candidates"}})

# How an import names each query, by its key in the log.
Names = dict[int, dict[str, Any]]


def draw_by_traffic(keys: np.ndarray, searches: np.ndarray, count: int) -> np.ndarray:
    """The first `count` distinct queries of a random stream of searches (Efraimidis and Spirakis, 2006).

    A query's digest is its random number, so the draw is the same each time, and a larger one contains it.
    """
    uniform = ((keys >> np.uint64(12)) + 0.5) / 2**52
    return np.argsort(-np.log(uniform) / searches, kind="stable")[:count]


def import_by_traffic(job: RunningJob, counts: Counts, count: int) -> None:
    """A query with no candidates gets the documents that were shown for it, of those that the project has."""
    keys, searches = counts.queries["query_key"].to_numpy(), counts.queries["searches"].to_numpy()
    drawn = counts.queries[draw_by_traffic(keys, searches, count)]
    names = _without_candidates(job.project, drawn, match_queries(job.project, counts))
    shown = counts.cells.join(drawn, "query_key", how="semi")
    results = _logged_results(job.project, shown, names)
    tables: Tables = {"queries": names.values(), "results": results}
    import_rows(job, f"{len(drawn):,} queries by traffic", tables, _KINDS)


def _without_candidates(project: Project, drawn: pl.DataFrame, matches: pl.DataFrame) -> Names:
    pks = dict(matches.select("query_key", "query_pk").iter_rows())
    ids = dict(Query.objects.visible(project).values_list("pk", "query_id"))
    retired = project.queries.filter(retired=True).values_list("pk", flat=True)
    settled, taken = {*load_index(project).query_pks.tolist(), *retired}, set(ids.values())
    names: Names = {}
    for key, query_id, text in drawn.select("query_key", "query_id", "query").iter_rows():
        if key in pks and pks[key] not in settled:
            names[key] = {"query_id": ids[pks[key]], "query": None}
        elif key not in pks:
            names[key] = {"query_id": None if query_id in taken else query_id, "query": text}
    return names


def _logged_results(project: Project, cells: pl.DataFrame, names: Names) -> Iterator[dict[str, Any]]:
    """The most often shown, ranked by their mean position."""
    documents = Document.objects.visible(project).filter(query=None).values_list("doc_id", flat=True)
    logged = cells["doc_id"].unique().to_list()
    known = [doc_id for chunk in chunks(logged) for doc_id in documents.filter(doc_id__in=chunk)]
    shown = pl.col("shown").cast(pl.Int64)
    results = (
        cells.filter(pl.col("doc_id").is_in(known))
        .group_by("query_key", "doc_id")
        .agg(shown.sum(), place=(shown * pl.col("position")).sum() / shown.sum())
        .sort(-shown, "place", "doc_id")
        .group_by("query_key", maintain_order=True)
        .head(MOST_CANDIDATES)
        .select("query_key", "doc_id", pl.col("place").rank("min").over("query_key"))
    )
    for key, doc_id, rank in results.iter_rows():
        if key in names:
            yield {**names[key], "doc_id": doc_id, "rank": rank}
