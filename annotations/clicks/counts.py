"""Counts by query, document and position, over all published logs, with each search counted once."""

import hashlib
import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from django.db.models import QuerySet, Sum
from django.utils import timezone

from annotations.models import ClickBlock, StoredReport
from formats.clicks import Action
from projects.models import Project
from projects.version import CODE_VERSION

# Deeper results count as shown here.
DEEPEST = 100
ROWS_IN_HAND = 300_000
_SEARCH, _CELL = ["search", "query_key"], ["query_key", "doc_id", "position"]
_DONE = {"shown": Action.NONE, "clicks": Action.CLICK, "carts": Action.CART, "purchases": Action.PURCHASE}


class Counts(NamedTuple):
    # query_key, query_id, query (in its commonest spelling) and searches.
    queries: pl.DataFrame
    # query_key, doc_id, position, and the searches that got so far: shown, clicks, carts and purchases.
    cells: pl.DataFrame


def load_counts(project: Project) -> Counts | None:
    """None without a log. They are kept until a log is imported or withdrawn."""
    sources = sorted(ClickBlock.objects.visible(project).values_list("source", flat=True).distinct())
    if not sources:
        return None
    identity: dict[str, Any] = {"project": project, "kind": "click_counts", "key": ""}
    stamp = hashlib.sha256(f"{CODE_VERSION} {sources}".encode()).hexdigest()
    if stored := StoredReport.objects.filter(stamp=stamp, **identity).first():
        with np.load(io.BytesIO(stored.content)) as parts:
            return Counts(*(pl.read_parquet(parts[name].tobytes()) for name in Counts._fields))
    counts = _count(ClickBlock.objects.filter(project=project, source__in=sources))
    values = {"stamp": stamp, "computed_at": timezone.now(), "content": _packed(counts)}
    StoredReport.objects.update_or_create(defaults=values, **identity)
    return counts


def _count(blocks: QuerySet[ClickBlock]) -> Counts:
    spellings: list[pl.DataFrame] = []
    cells: list[pl.DataFrame] = []
    for rows in map(_with_queries, _whole_searches(blocks)):
        searches = rows.group_by(_SEARCH).agg(pl.col("query_id", "query").min())
        spellings = _added(spellings, searches.group_by("query_key", "query_id", "query").len("searches"))
        done = {name: (pl.col("action") >= int(action)).sum() for name, action in _DONE.items()}
        cells = _added(cells, _results(rows).group_by(_CELL).agg(**done))
    commonest = _summed(spellings).sort("searches", "query", descending=[True, False])
    queries = commonest.group_by("query_key").agg(
        pl.col("query_id", "query").drop_nulls().first(), pl.col("searches").sum()
    )
    return Counts(queries.sort("query_key"), _summed(cells).sort(_CELL))


def _whole_searches(blocks: QuerySet[ClickBlock]) -> Iterator[pl.DataFrame]:
    """The rows of a few parts at a time."""
    sizes = dict(blocks.values_list("part").annotate(Sum("size")).order_by("part"))
    parts, step = list(sizes), max(ROWS_IN_HAND // max(sizes.values()), 1)
    for start in range(0, len(parts), step):
        packed = blocks.filter(part__in=parts[start : start + step]).values_list("rows", flat=True)
        yield pl.concat([pl.read_parquet(bytes(block)) for block in packed], rechunk=True)


def _with_queries(rows: pl.DataFrame) -> pl.DataFrame:
    """An event need not repeat its search's query, but is of no use where that is unknown or not the only."""
    key = pl.col("query_key")
    if rows["query_key"].has_nulls():
        rows = rows.with_columns(
            key.fill_null(pl.when(key.min() == key.max()).then(key.min()).over("search"))
        )
    return rows.drop_nulls("query_key")


def _results(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each result that a search is known to have shown, with the most that was done with it."""
    ordinal = pl.col("ordinal")
    if rows["ordinal"].is_not_null().any():
        # Some sites count impressions from 0, and then each search has one there.
        rows = rows.with_columns(ordinal + (ordinal.min().over(_SEARCH) == 0))
    results = rows.drop_nulls("doc_id").group_by(*_SEARCH, "doc_id")
    merged = results.agg(pl.col("ordinal", "position").min(), pl.col("action").max())
    position = pl.coalesce("ordinal", "position").clip(1, DEEPEST).cast(pl.Int16)
    return merged.with_columns(position=position).drop_nulls("position")


def _added(parts: list[pl.DataFrame], part: pl.DataFrame) -> list[pl.DataFrame]:
    """Sums the parts whenever they have doubled, so that neither memory nor time grows faster than needed."""
    parts = [*parts, part]
    return [_summed(parts)] if sum(map(len, parts[1:])) >= len(parts[0]) else parts


def _summed(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return (
        pl.concat(parts).group_by(name for name in parts[0].columns if name not in ("searches", *_DONE)).sum()
    )


def _packed(counts: Counts) -> bytes:
    parts = {}
    for name, frame in counts._asdict().items():
        frame.write_parquet(packed := io.BytesIO())
        parts[name] = np.frombuffer(packed.getvalue(), np.uint8)
    np.savez(archive := io.BytesIO(), allow_pickle=False, **parts)
    return archive.getvalue()
