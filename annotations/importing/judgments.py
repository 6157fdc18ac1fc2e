"""Imported judgments, less those that the project already has."""

import zlib
from typing import Any

import numpy as np
import polars as pl
from django.db import connection
from django.utils import timezone

from annotations.choices import NO_ANSWER
from annotations.importing.annotators import Annotators
from annotations.importing.candidates import Candidates
from annotations.importing.queries import Queries
from annotations.importing.staging import Staging, newest_pk
from annotations.models import Import, Judgment
from formats.lookup import ABSENT, Keys, Lookup, keys_of, mix
from projects.db.bulk import chunks

Kind = Judgment.Kind
_STORED = pl.Schema(
    {
        **dict.fromkeys(("source", "annotator", "left", "right", "kind"), pl.Int64()),
        **{"value": pl.Float64(), "neither": pl.Int64(), "given_at": pl.Datetime("us", "UTC")},
    }
)
_ANSWER = ["annotator", "left", "right", "kind", "value", "neither"]
_REASONS = {label: value for value, label in Judgment.Reason.choices}


class Judgments:
    """A judgment is known by its time, else by being its annotator's latest answer already.

    Votes with neither a time nor an annotator each count, even if an earlier file had the same ones. They are
    known only when a whole table repeats an earlier one, or as the grades in a table of candidates.
    """

    def __init__(self, staging: Staging, queries: Queries, candidates: Candidates) -> None:
        self._staging, self._queries, self._candidates = staging, queries, candidates
        self._annotators = Annotators(staging)
        self._now = timezone.now()
        self._loaded: set[int] = set()
        self._answered = Lookup()
        self._timed, self._anonymous, self._latest, self._sources = Lookup(), Lookup(), Lookup(), Lookup()
        published = staging.project.imports.filter(status=Import.Status.PUBLISHED)
        self._known_tables = {
            digest: pk
            for pk, digests in published.values_list("pk", "ledger__tables")
            for digest in digests or ()
        }
        self.table_digests: list[str] = []
        self.top_grade = 0.0

    def start_table(self, *, of_candidates: bool) -> None:
        self._of_candidates = of_candidates
        self._mark = newest_pk(Judgment)
        self._digest = self._written = self._alike = 0
        self._in_table = Lookup()

    def add(self, records: pl.DataFrame) -> None:
        """`records` have their `query_pk`."""
        self._digest += _digest(records)
        self._load([pk for pk in records["query_pk"].unique().to_list() if pk not in self._loaded])
        rows = self._as_stored(records)
        known = self._latest.get(_items(rows)) != ABSENT
        known[known] = self._are_known(rows.filter(known))
        self._write(rows.filter(~known))

    def finish_table(self) -> None:
        digest = f"{self._digest % 2**64:016x}"
        if not self._digest:
            return
        if digest in self._known_tables:
            self._staging.take_back(Judgment, self._mark)
            self._staging.rely_on([self._known_tables[digest]])
            return
        self._known_tables[digest] = self._staging.source.pk
        self.table_digests.append(digest)
        self._staging.counts["judgments"] += self._written
        if self._alike:
            self._staging.notes.append(
                f"Judgments with no annotator and no time each count, and {self._alike:,} of these "
                "equal ones that the project had. If they are the same, withdraw this import."
            )

    def _as_stored(self, records: pl.DataFrame) -> pl.DataFrame:
        is_pair, outcome, value = pl.col("right").is_not_null(), pl.col("outcome"), pl.col("value")
        votes = records.filter(is_pair)["value"]
        steps = 3 if (votes * 2 % 1 == 0).all() else 5 if (votes * 4 % 1 == 0).all() else 0
        reason = (
            pl.col("reason").str.to_lowercase().replace_strict(_REASONS, default=None, return_dtype=pl.Int64)
        )
        answer = pl.when(is_pair).then(Kind.PREFERENCE.value).otherwise(Kind.GRADE.value)
        return records.select(
            "value",
            "given_at",
            query="query_pk",
            annotator=self._annotators.pks(records),
            left=self._candidates.pks(records["query_pk"], records["left"]),
            right=self._candidates.pks(records["query_pk"], records["right"]),
            kind=outcome.replace_strict(NO_ANSWER, default=answer, return_dtype=pl.Int64),
            neither=(outcome == "neither").cast(pl.Int64),  # sqlite3 binds integers faster than booleans.
            steps=pl.when(is_pair & value.is_not_null())
            .then(pl.col("steps").fill_null(steps))
            .otherwise(0)
            .cast(pl.Int64),
            # A reason in someone's own words is their comment.
            comment=pl.concat_str(
                "comment", pl.when(reason.is_null()).then("reason"), separator="\n", ignore_nulls=True
            ),
            reason=reason.fill_null(Judgment.Reason.IMPORTED.value),
            active_ms=(pl.col("seconds") * 1000).round().cast(pl.Int64),
        )

    def _load(self, query_pks: list[int]) -> None:
        self._loaded.update(query_pks)
        stored = Judgment.objects.published(self._staging.project).order_by("given_at", "pk")
        for chunk in chunks([pk for pk in query_pks if not self._queries.is_new(pk)], 500):
            rows = pl.DataFrame(
                list(stored.filter(query__in=chunk).values_list(*_STORED)), _STORED, orient="row"
            )
            self._timed.add(keys_of(rows.select(*_ANSWER, "given_at")))
            self._anonymous.add(keys_of(rows.filter(pl.col("annotator").is_null()).select(_ANSWER)))
            self._latest.add(_items(rows), keys_of(rows.select(_ANSWER)))
            self._sources.add(_items(rows), rows["source"].fill_null(0))

    def _are_known(self, rows: pl.DataFrame) -> np.ndarray:
        timed, named = rows["given_at"].is_not_null().to_numpy(), rows["annotator"].is_not_null().to_numpy()
        answers, items = keys_of(rows.select(_ANSWER)), _items(rows)
        keys = np.where(timed, keys_of(rows.select(*_ANSWER, "given_at")), answers)
        repeats = self._in_table.tally(keys)
        alike = ~timed & ~named & (repeats < self._anonymous.count(keys))
        is_latest = (self._answered.tally(items) == 0) & (self._latest.get(items) == answers.astype(np.int64))
        known = np.where(
            timed, repeats < self._timed.count(keys), np.where(named, is_latest, alike & self._of_candidates)
        )
        self._alike += int((alike & ~known).sum())
        self._staging.rely_on(set(np.unique(self._sources.get(items[known])).tolist()))
        return known

    def _write(self, rows: pl.DataFrame) -> None:
        grades = rows.filter(pl.col("right").is_null())["value"].drop_nulls()
        self.top_grade = max([self.top_grade, *grades.top_k(1)])
        self._written += len(rows)
        adapt: Any = connection.ops.adapt_datetimefield_value
        now = adapt(self._now)
        times = [now if time is None else adapt(time) for time in rows["given_at"].to_list()]
        columns = rows.drop("given_at").to_dict(as_series=False)
        values = list(zip(*columns.values(), times, strict=True))
        self._staging.insert(
            Judgment, [*columns, "given_at"], values, project=self._staging.project, created_at=self._now
        )


def _items(rows: pl.DataFrame) -> Keys:
    """An annotator's pair, whichever way round, or their candidate."""
    low, high = pl.min_horizontal("left", "right"), pl.max_horizontal("left", "right")
    return keys_of(rows.select("annotator", low=low, high=high))


def _digest(records: pl.DataFrame) -> int:
    """The same for the same judgments, in any order, format and process."""
    names = ("left", "right", "outcome", "value", "annotator", "annotator_kind", "given_at")
    parts = [
        pl.coalesce("query_id", "query"),
        *(pl.col(name).cast(pl.String).fill_null("") for name in names),
    ]
    lines = records.select(pl.concat_str(parts, separator="\0").cast(pl.Binary)).to_series().to_list()
    return int(mix(np.fromiter(map(zlib.crc32, lines), np.uint64, len(lines)) + np.uint64(1)).sum())
