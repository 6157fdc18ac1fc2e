"""Finding and adding an import's candidates."""

from collections import Counter

import numpy as np
import polars as pl

from annotations.importing.queries import PREFIX_HINT, Queries
from annotations.importing.staging import Staging
from annotations.models import Candidate
from formats import limits
from formats.lookup import ABSENT, Keys, Lookup, keys_of
from formats.problems import BadFile, quote
from projects.db.bulk import chunks

_STORED = pl.Schema(
    {"pk": pl.Int64, "query_pk": pl.Int64, "doc_id": pl.String, "source": pl.Int64, "system": pl.String}
)


class Candidates:
    def __init__(self, staging: Staging, queries: Queries) -> None:
        self._staging, self._queries = staging, queries
        # Primary keys by query and doc_id: of those that will be visible, and of a withdrawn import's.
        self._pks, self._withdrawn = Lookup(), Lookup()
        # By primary key: the import that published it, and whether it has a system.
        self._sources, self._has_system = Lookup(), Lookup()
        self._loaded: set[int] = set()
        self._sizes: Counter[int] = Counter()
        self.late_systems: dict[int, str] = {}
        self.start_table()

    def start_table(self) -> None:
        self._earlier_sizes = self._sizes.copy()
        # Of queries that had candidates before this table: where it adds one, and which it repeats.
        self._first_lines: dict[int, int] = {}
        self._overlapping: set[int] = set()
        self._added_keys = Lookup()

    def add(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`rows` with each candidate's `pk`, and whether it is `published` or this batch `made` it."""
        self._load([pk for pk in rows["query_pk"].unique().to_list() if pk not in self._loaded])
        keys = _keys(rows)
        made = self._pks.get(keys) == ABSENT
        earlier = rows.filter(~made & (self._added_keys.get(keys) == ABSENT))
        self._overlapping.update(earlier["query_pk"].unique())
        first_system = pl.col("system").fill_null(strategy="backward").over("query_pk", "doc_id")
        named = rows.with_columns(first_system) if rows["system"].is_not_null().any() else rows
        self._write(named.filter(made & pl.Series(keys).is_first_distinct().to_numpy()))
        pks = self._pks.get(keys)
        sources = self._sources.get(pks.view(np.uint64))
        self._staging.rely_on(set(np.unique(sources).tolist()))
        rows = rows.with_columns(pk=pks, published=sources != ABSENT, made=made)
        lacking = rows.filter(self._has_system.get(pks.view(np.uint64)) == ABSENT).drop_nulls("system")
        for pk, system in lacking.select("pk", "system").iter_rows():
            self.late_systems.setdefault(pk, system)
        return rows

    def pks(self, query_pks: pl.Series, doc_ids: pl.Series) -> pl.Series:
        """Of candidates that were added. Null where `doc_ids` is."""
        pks = self._pks.get(_keys(pl.DataFrame({"query_pk": query_pks, "doc_id": doc_ids})))
        return pl.Series(pks).set(doc_ids.is_null(), None)

    def check_query_numbers(self) -> None:
        """Refuses a query that has an earlier one's number, and nothing else in common with it."""
        for pk in self._first_lines.keys() - self._overlapping:
            query = self._queries.by_pk[pk]
            if not query.text:
                raise BadFile(
                    f"There is already a query {quote(query.query_id)}, with none of these documents. "
                    f"{PREFIX_HINT} If they mean the same queries, set that option.",
                    line=self._first_lines[pk],
                )

    def _load(self, query_pks: list[int]) -> None:
        self._loaded.update(query_pks)
        stored = Candidate.objects.values_list("pk", "query", "doc_id", "source", "system")
        for chunk in chunks([pk for pk in query_pks if not self._queries.is_new(pk)], 500):
            rows = pl.DataFrame(list(stored.filter(query__in=chunk)), _STORED, orient="row")
            is_published = rows["source"].is_in(list(self._staging.published))
            withdrawn, published = rows.filter(~is_published), rows.filter(is_published)
            self._withdrawn.add(_keys(withdrawn), withdrawn["pk"])
            self._remember(published)
            self._sources.add(published["pk"].to_numpy().view(np.uint64), published["source"])
            self._earlier_sizes.update(published["query_pk"])

    def _write(self, rows: pl.DataFrame) -> None:
        rows = rows.with_columns(pl.col("system").fill_null(""))
        keys = _keys(rows)
        pks = self._withdrawn.get(keys)
        fresh = pks == ABSENT
        sizes = rows.group_by("query_pk").agg(pl.len(), pl.col("line").min())
        had_earlier = [pk for pk in sizes["query_pk"] if self._earlier_sizes[pk]]
        for pk, size, line in sizes.iter_rows():
            if self._earlier_sizes[pk]:
                self._first_lines.setdefault(pk, line)
            if self._sizes[pk] + size > limits.CANDIDATES_A_QUERY:
                cause = f"has more candidates than the limit of {limits.CANDIDATES_A_QUERY:,}."
                raise BadFile(f"The query {quote(self._queries.by_pk[pk].query_id)} {cause}", line=line)
        values = rows.filter(fresh).select("query_pk", "doc_id", "system")
        pks[fresh] = self._staging.insert_for_keys(Candidate, ["query", "doc_id", "system"], values)
        rows = rows.with_columns(pk=pks)
        for (system,), revived in rows.filter(~fresh).group_by("system"):
            self._staging.revive(Candidate, revived["pk"].to_numpy(), system=system)
        self._remember(rows)
        self._added_keys.add(keys[rows["query_pk"].is_in(had_earlier).to_numpy()])
        self._staging.counts["candidates"] += len(rows)

    def _remember(self, rows: pl.DataFrame) -> None:
        self._pks.add(_keys(rows), rows["pk"])
        self._has_system.add(rows.filter(pl.col("system") != "")["pk"].to_numpy().view(np.uint64))
        self._sizes.update(dict(rows["query_pk"].value_counts().iter_rows()))


def _keys(rows: pl.DataFrame) -> Keys:
    return keys_of(rows.select("query_pk", "doc_id"))
