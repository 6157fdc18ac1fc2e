"""Features and rankings' scores, packed into a block for each query and batch."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from django.db.models import QuerySet

from annotations.data.features import load_exact, load_features
from annotations.data.rankings import load_scores, visible_rankings
from annotations.importing.long_numbers import LongNumbers, Span
from annotations.importing.staging import Staging
from annotations.index import CandidateIndex, load_index
from annotations.models import FeatureBlock, Field, Ranking, ScoreBlock
from formats import limits
from formats.lookup import ABSENT, Lookup, keys_of
from formats.problems import BadFile
from projects.db.bulk import chunks


class Blocks:
    """Writes only values that the project lacks. In one table, a candidate's first row counts."""

    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._rankings = {ranking.name: ranking for ranking in visible_rankings(staging.project)}
        self.new_rankings: list[Ranking] = []
        self._featured, self._scored = Lookup(), Lookup()
        self._queries_scored: dict[str, set[int]] = {}

    def add_features(
        self, rows: pl.DataFrame, fields: list[Field], features: np.ndarray, *, sparse: bool
    ) -> int:
        """Gives the number of rows that repeat a candidate with other features."""
        layout = np.array([field.pk for field in fields], "<i8")
        long, features = LongNumbers.of(features), features.astype(np.float32, copy=False)
        # Each column has an odd multiplier of its own, so that a change of any one value shows.
        multipliers = np.arange(len(fields), dtype=np.uint32) * np.uint32(2654435762) + 1
        keys = keys_of(rows.select("pk", hash(layout.tobytes())))
        first, differs = self._featured.first_sight(keys, features.view(np.uint32) @ multipliers)
        wanted = first.copy()
        if (older := first & rows["published"].to_numpy()).any():
            index, places = self._index(rows.filter(older))
            held, places = np.flatnonzero(older)[places >= 0], places[places >= 0]
            same = _same(load_features(index, fields)[places], features[held])
            same &= _same(load_exact(index, fields)[places], long.matrix(features.shape)[held])
            wanted[held] = ~same.all(axis=1)
            self._rely_on(FeatureBlock.objects.all(), index)
        order, spans = _by_query(rows, wanted)
        pks, values = rows["pk"].to_numpy()[order].astype("<i8"), features[order].astype("<f4", copy=False)
        exact = long.packed(order, spans, features.shape)
        blocks = [
            (query_pk, pks[start:end].tobytes(), values[start:end].tobytes(), packed)
            for (query_pk, start, end), packed in zip(spans, exact, strict=True)
        ]
        columns = ["query", "candidate_ids", "values", "exact"]
        self._staging.insert(FeatureBlock, columns, blocks, sparse=sparse, field_ids=layout.tobytes())
        self._staging.counts["candidates_with_features"] += int(wanted.sum())
        return int(differs.sum())

    def add_scores(self, rows: pl.DataFrame) -> None:
        rows = rows.drop_nulls("score")
        rows = rows.filter(self._scored.first_sight(keys_of(rows.select("pk", "ranking")), rows["pk"])[0])
        for (name,), scored in rows.group_by("ranking", maintain_order=True):
            ranking = self._ranking(name)
            self._queries_scored.setdefault(name, set()).update(scored["query_pk"].unique())
            if ranking.ready:
                index, places = self._index(scored)
                stored = np.append(load_scores(ranking, index), np.nan)[places]
                scored = scored.filter(stored != scored["score"].to_numpy())
                self._rely_on(ranking.blocks.all(), index)
            self._write_scores(ranking, scored)

    def finish_table(self, *, whole_lists: bool) -> None:
        """A run gives a query's whole list, so it drops what an earlier run of its name had besides."""
        for name, query_pks in self._queries_scored.items() if whole_lists else ():
            self.drop_unscored(name, query_pks)
        self._featured, self._scored, self._queries_scored = Lookup(), Lookup(), {}

    def has_scored(self, name: str) -> bool:
        return name in self._queries_scored

    def drop_unscored(self, name: str, query_pks: Collection[int]) -> None:
        """Takes out of a ranking these queries' candidates that this table has not scored."""
        ranking = self._ranking(name)
        for chunk in chunks(sorted(query_pks), 200) if ranking.ready else ():
            index = load_index(self._staging.project, query_pks=chunk)
            rows = pl.DataFrame({"query_pk": index.query_pks[index.query_of_row], "pk": index.candidate_pks})
            absent = self._scored.get(keys_of(rows.select("pk", ranking=pl.lit(name)))) == ABSENT
            dropped = rows.filter(absent & ~np.isnan(load_scores(ranking, index)))
            self._write_scores(ranking, dropped.with_columns(score=np.nan))

    def _write_scores(self, ranking: Ranking, rows: pl.DataFrame) -> None:
        order, spans = _by_query(rows, np.ones(len(rows), bool))
        pks = rows["pk"].to_numpy()[order].astype("<i8")
        scores = rows["score"].to_numpy()[order].astype("<f8")
        blocks = [(pk, pks[start:end].tobytes(), scores[start:end].tobytes()) for pk, start, end in spans]
        self._staging.insert(ScoreBlock, ["query", "candidate_ids", "scores"], blocks, ranking_id=ranking.pk)
        self._staging.counts["scores"] += len(rows)

    def _ranking(self, name: str) -> Ranking:
        if name in self._rankings and self._rankings[name].kind != Ranking.Kind.IMPORTED:
            name = f"{name} (imported)"
        if name not in self._rankings:
            if len(self.new_rankings) >= limits.RANKINGS:
                raise BadFile(f"There are more systems with a ranking than the limit of {limits.RANKINGS}.")
            same = {"project": self._staging.project, "kind": Ranking.Kind.IMPORTED}
            (pk,) = self._staging.insert_for_keys(Ranking, ["name"], [(name,)], **same)
            self._rankings[name] = Ranking(pk=pk, name=name, **same)
            self.new_rankings.append(self._rankings[name])
            self._staging.counts["rankings"] += 1
        self._staging.rely_on([self._rankings[name].source_id])
        return self._rankings[name]

    def _index(self, rows: pl.DataFrame) -> tuple[CandidateIndex, np.ndarray]:
        """The published candidates of these rows' queries, and each row's place among them, or -1."""
        index = load_index(self._staging.project, query_pks=rows["query_pk"].unique())
        return index, index.rows(rows["pk"].to_numpy())

    def _rely_on(self, blocks: QuerySet[Any], index: CandidateIndex) -> None:
        self._staging.rely_on(set(index.of_queries(blocks).values_list("source", flat=True)))


def _same(stored: np.ndarray, given: np.ndarray) -> np.ndarray:
    return (stored == given) | (np.isnan(stored) & np.isnan(given))


def _by_query(rows: pl.DataFrame, wanted: np.ndarray) -> tuple[np.ndarray, list[Span]]:
    """The places of the wanted rows, sorted by query, and each query's span in that order."""
    owners, chosen = rows["query_pk"].to_numpy(), np.flatnonzero(wanted)
    order = chosen[np.argsort(owners[chosen], kind="stable")]
    query_pks, starts, sizes = np.unique(owners[order], return_index=True, return_counts=True)
    return order, list(zip(query_pks.tolist(), starts.tolist(), (starts + sizes).tolist(), strict=True))
