"""Writing an import's judgments."""

from typing import Any

import polars as pl
from django.utils import timezone

from annotations.choices import NO_ANSWER
from annotations.importing.annotators import Annotators, annotator_name
from annotations.importing.candidates import Candidates
from annotations.importing.future_times import INSTANT, FutureTimes
from annotations.importing.queries import Queries
from annotations.importing.repeats import Repeats
from annotations.importing.staging import Staging, newest_pk
from annotations.models import Judgment

Kind = Judgment.Kind
_REASONS = {label: value for value, label in Judgment.Reason.choices}
_ATTRIBUTES = {field.name: field.attname for field in Judgment._meta.concrete_fields}


class Judgments:
    def __init__(self, staging: Staging, queries: Queries, candidates: Candidates) -> None:
        self._staging, self._queries, self._candidates = staging, queries, candidates
        self._annotators = Annotators(staging)
        self.repeats = Repeats(staging)
        # An answer with no time was given when it arrived, however long its job then waited.
        self._arrival = staging.job.row.created_at
        self._loaded: set[int] = set()
        self._future = FutureTimes(self._arrival)
        self.top_grade = 0.0

    def start_table(self, name: str, *, of_candidates: bool) -> None:
        self.repeats.start_table(name, of_candidates=of_candidates)
        self._name = annotator_name(name)
        # Each table has a time of its own, by which its votes are found again.
        self._arrival += INSTANT
        self._mark, self._written = newest_pk(Judgment), 0
        self._in_doubt: list[pl.DataFrame] = []

    def add(self, records: pl.DataFrame) -> None:
        """`records` have their `query_pk`."""
        self.repeats.see(records)
        unread = [pk for pk in records["query_pk"].unique().to_list() if pk not in self._loaded]
        self._loaded.update(unread)
        self._future.remember(self.repeats.load([pk for pk in unread if not self._queries.is_new(pk)]))
        rows = self.repeats.without_timed_repeats(self._as_stored(records))
        rows = rows.with_columns(annotator=self._annotators.pks(rows)).drop("line", "name", "annotator_kind")
        rows = self._future.hold_back(rows)
        in_doubt = self.repeats.in_doubt(rows)
        self._in_doubt.append(rows.filter(in_doubt))
        self._write(rows.filter(~in_doubt))

    def finish_table(self) -> None:
        if not self._in_doubt:
            return
        ahead = self._future.release()
        if self.repeats.came_in_this_import():
            self._staging.take_back(Judgment, self._mark)
            self._staging.notes.append("Two of these tables hold the very same judgments, which count once.")
            return
        self._write(self.repeats.finish_table(pl.concat(self._in_doubt)))
        if len(ahead):
            self._write(ahead)
            self._staging.notes.append(
                f"Answers dated in the future count as given now: {len(ahead):,}. A time with no zone is UTC."
            )
        self._staging.counts["judgments"] += self._written

    def _as_stored(self, records: pl.DataFrame) -> pl.DataFrame:
        is_pair, outcome, value = pl.col("right").is_not_null(), pl.col("outcome"), pl.col("value")
        votes = records.filter(is_pair)["value"]
        steps = 3 if (votes * 2 % 1 == 0).all() else 5 if (votes * 4 % 1 == 0).all() else 0
        reason = (
            pl.col("reason").str.to_lowercase().replace_strict(_REASONS, default=None, return_dtype=pl.Int64)
        )
        answer = pl.when(is_pair).then(Kind.PREFERENCE.value).otherwise(Kind.GRADE.value)
        return records.select(
            *("line", "annotator_kind", "value", "given_at"),
            query="query_pk",
            name=self._name,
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

    def _write(self, rows: pl.DataFrame) -> None:
        grades = rows.filter(pl.col("right").is_null())["value"].drop_nulls()
        self.top_grade = max([self.top_grade, *grades.top_k(1)])
        self._written += len(rows)
        if rows.is_empty():
            return
        # Only a row whose two times are equal is taken for part of a table that may come again.
        created_at = timezone.now() if self._staging.source.all_new else self._arrival
        same: dict[str, Any] = {"project": self._staging.project, "created_at": created_at}
        rows = rows.with_columns(pl.col("given_at").fill_null(self._arrival))
        # Most columns of most files hold one value, which is far quicker to store once a statement.
        constant = [column.name for column in rows.drop("left") if column.n_unique() == 1]
        same |= {_ATTRIBUTES[name]: rows[name][0] for name in constant}
        rows = rows.drop(constant)
        self._staging.insert(Judgment, rows.columns, rows, **same)
