"""Which of a project's queries and candidates the counts are about, and their rates."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from annotations.clicks.counts import DEEPEST, Counts
from annotations.importing.splits import normalised
from annotations.index import CandidateIndex
from annotations.models import Query
from projects.models import Project
from rankmath.clicks.attention import Attention, Showings, estimate_attention
from rankmath.clicks.preferences import WORTH, Rates

_MATCHES = {"query_key": pl.UInt64, "query_pk": pl.Int64, "held_out": pl.Boolean}


class Clicks(NamedTuple):
    attention: Attention
    # For the rows of an index: corrected for position, and as if every result had been looked at.
    rates: Rates
    raw: Rates


def match_queries(project: Project, counts: Counts) -> pl.DataFrame:
    """A row for each logged query and query of the project that are one: by id, or else by their text.

    A text that a held-out query has belongs to no training query, so that it never trains.
    """
    by_id, by_text = {}, defaultdict(list)
    listed = Query.objects.visible(project).values_list("pk", "query_id", "text", "split")
    for pk, query_id, text, split in listed.iterator(5000):
        query = pk, split == Query.Split.TEST
        by_id[query_id] = normalised(text), query
        if text:
            by_text[normalised(text)].append(query)
    matches = []
    for key, query_id, text in counts.queries.select("query_key", "query_id", "query").iter_rows():
        text = normalised(text) if text else ""
        own_text, own = by_id.get(query_id, ("", None))
        found = [own] if own and (text == own_text or not text or not own_text) else by_text.get(text, [])
        matches += [(key, *query) for query in [one for one in found if one[1]] or found]
    return pl.DataFrame(matches, _MATCHES, orient="row")


def clicks_of(index: CandidateIndex, counts: Counts, matches: pl.DataFrame) -> Clicks:
    """Attention is estimated from the whole log, less the held-out queries."""
    usable = counts.cells.join(matches.filter("held_out"), "query_key", how="anti", maintain_order="left")
    attention = estimate_attention(_showings(usable), DEEPEST)

    candidates = {"query_pk": index.query_pks[index.query_of_row], "doc_id": index.doc_ids}
    rows = pl.DataFrame(candidates, {"query_pk": pl.Int64, "doc_id": pl.String}).with_row_index("row")
    cells = counts.cells.join(matches, "query_key", maintain_order="left")
    cells = cells.join(rows, ["query_pk", "doc_id"], maintain_order="left")

    def by_row(values: np.ndarray) -> np.ndarray:
        return np.bincount(cells["row"].to_numpy(), values, len(index)).astype(np.float64)

    shown, position = cells["shown"].to_numpy(), cells["position"].to_numpy()
    # Each count includes those that went further.
    done = np.array([by_row(cells[name].to_numpy()) for name in ("clicks", "carts", "purchases")])
    raw = Rates(by_row(shown), done[0], np.diff(WORTH, prepend=0) @ done)
    return Clicks(attention, raw._replace(looks=by_row(shown * attention.share[position - 1])), raw)


def _showings(cells: pl.DataFrame) -> Showings:
    """`cells` are sorted, so a result's stand together."""
    numbered = cells.select(pl.struct("query_key", "doc_id").rle_id(), "position", "shown", "clicks")
    return Showings(*(column.to_numpy().astype(np.int64) for column in numbered))
