"""The one path from any format's table to records."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from . import cells, contents, judgments, kinds, limits
from .answers import AnswerValues
from .columns import Column, Columns, KnownFields
from .mapping import DECIMAL_MARKS, Mapping
from .problems import BadFile, counted_in, located
from .records import CANDIDATES, DOCUMENTS, LINE, QUERIES, Batch, Table, conform

Features = tuple[list[str], np.ndarray]
IMPORTED_RANK = "imported rank"
_IDS = ("query_id", "doc_id", "left", "right", "group")
_TEXT_LIMITS = {
    **dict.fromkeys(("query", "context", "comment", "reason"), limits.QUERY_CHARACTERS),
    **dict.fromkeys(("system", "run_name", "annotator"), limits.NAME_CHARACTERS),
}
_NUMBERS = ("rank", "run_score", "probability", "steps", "seconds")


class Reader:
    """Reads a table once. `describe` says what was understood so far, also after a refusal."""

    def __init__(self, table: Table, mapping: Mapping, known: KnownFields) -> None:
        self.table = table
        self.rows = self.unanswered = 0
        self._answers = AnswerValues(mapping.values)
        self._numbers = cells.Numbers(
            DECIMAL_MARKS.get(mapping.decimal, ""), point_may_group=table.point_may_group
        )
        self._mapping = mapping
        self._rank_is_by_system: bool | None = None
        self._feature_ids = contents.FeatureIds()
        with located(table.name), counted_in(table.unit):
            self._sample = self._first_frame()
            self.columns = Columns(table, self._sample, mapping, known)
            self.columns.meet(self._sample)
        self._split = mapping.split or kinds.split_in_name(table, list(self.columns.all))

    def _first_frame(self) -> pl.DataFrame:
        frame = pl.DataFrame(schema={LINE: pl.Int64})
        for frame in self.table.frames:
            if len(frame):
                break
        return frame

    def turn(self) -> int:
        """When to read it among others."""
        if self.columns.kind == "documents":
            return 0
        return 1 if self.columns.having("query_id") else 2

    def batches(self) -> Iterator[Batch]:
        with located(self.table.name), counted_in(self.table.unit):
            if len(self._sample):
                kinds.check_complete(self.table, self.columns.kind, self.columns.roles())
            frame: pl.DataFrame | None = self._sample
            self._sample = self._sample.clear()
            while frame is not None:
                self.columns.meet(frame)
                if len(frame := self._without_blank_rows(frame)):
                    self.rows += len(frame)
                    yield self._batch(frame)
                frame = next(self.table.frames, None)
            if not self.rows and not self.table.may_be_empty:
                raise BadFile("The file has no rows of data.")
            for column in self.columns.having("grade"):
                self._answers.check_grades(column.header)

    def describe(self) -> dict[str, Any]:
        notes = list(self.table.notes)
        if self._numbers.mark == ",":
            notes.append("Numbers were read with a decimal comma.")
        if self._answers.negative_grades:
            notes.append(f"Negative grades count as 0: there are {self._answers.negative_grades:,}.")
        if self.unanswered:
            notes.append(f"Rows with no answer add no judgment: there are {self.unanswered:,}.")
        return {
            "name": self.table.name,
            "format": self.table.format,
            "kind": self.columns.kind,
            "rows": self.rows,
            "columns": [asdict(column) for column in self.columns.all.values()],
            "values": self._answers.taken,
            "notes": notes,
        }

    def _without_blank_rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        rest = frame
        for name in frame.columns:
            if name != LINE and len(rest):
                written = cells.text(rest[name])
                # Files joined end to end repeat their header.
                rest = rest.filter(written.is_null() | (written == name))
        return frame.filter(~frame[LINE].is_in(rest[LINE].implode())) if len(rest) else frame

    def _batch(self, frame: pl.DataFrame) -> Batch:
        present = set(frame.columns)
        used = [c for c in self.columns.all.values() if c.role != "ignore" and c.header in present]
        for column in used:
            if column.type != "number" and not frame[column.header].dtype.is_numeric():
                has_nul = cells.text(frame[column.header]).str.contains("\0", literal=True)
                cells.refuse(frame, column.header, has_nul, "The text holds a NUL character.")
        numeric = [c.header for c in used if c.type == "number" or c.role in (*_NUMBERS, "grade")]
        self._numbers.settle(frame, numeric)
        header = {column.role: column.header for column in used}
        rows = self._named_cells(frame, header)
        is_documents = self.columns.kind == "documents"
        for side, roles in {
            "content": ("field", "hidden", "feature"),
            "left_content": ("left_text",),
            "right_content": ("right_text",),
        }.items():
            content = contents.encode(
                frame, [c for c in used if c.role in roles and not c.packed], self._numbers
            )
            rows = rows.with_columns(content.alias(side))
        if is_documents:
            cells.refuse(frame, header.get("doc_id"), rows["doc_id"].is_null(), "The document id is empty.")
            return Batch(documents=conform(rows.with_columns(pl.col("content").fill_null("{}")), DOCUMENTS))
        nameless = rows["query_id"].is_null() & rows["query"].is_null()
        cells.refuse(frame, header.get("query_id", header.get("query")), nameless, "The query is empty.")
        batch = Batch(
            queries=conform(rows, QUERIES).unique(QUERIES.names()[1:], keep="first", maintain_order=True)
        )
        if self.columns.kind != "queries":
            features = self._features(frame, rows, [column for column in used if column.packed])
            rows = self._with_document_ids(frame, rows, header, features)
            if self.columns.kind == "preferences" or "grade" in header or "choice" in header:
                always = "left" if kinds.is_chosen_and_rejected(self.columns.roles()) else None
                batch.judgments = judgments.read(frame, rows, header, self._answers, self._numbers, always)
                self.unanswered += len(rows) - len(batch.judgments)
            batch.candidates = self._candidates(rows)
            batch.feature_names, batch.features = features or ([], None)
        return batch

    def _named_cells(self, frame: pl.DataFrame, header: dict[str, str]) -> pl.DataFrame:
        """A column for each role that one column can have, null where the table has none."""
        readers = {
            **dict.fromkeys(_IDS, lambda frame, name: cells.ids(frame, name, limits.ID_CHARACTERS)),
            **{
                role: lambda frame, name, n=n: cells.short_text(frame, name, n)
                for role, n in _TEXT_LIMITS.items()
            },
            **dict.fromkeys(_NUMBERS, self._numbers.read),
            "tags": lambda frame, name: cells.tags(frame[name]),
            "given_at": cells.times,
            "split": self._answers.splits,
            "annotator_kind": self._answers.annotator_kinds,
        }
        rows = pl.DataFrame(
            {role: read(frame, header[role]) for role, read in readers.items() if role in header}
        )
        absent = {role: pl.lit(None, pl.Float64 if role in _NUMBERS else pl.String) for role in readers}
        rows = frame.select(line=LINE).hstack(rows.get_columns())
        rows = rows.with_columns(
            **{
                role: absent[role]
                for role in (*_IDS, *_TEXT_LIMITS, *_NUMBERS, "split", "annotator_kind")
                if role not in header
            }
        )
        return rows.with_columns(
            query_id=self._mapping.query_prefix + pl.col("query_id"),
            split=pl.col("split").fill_null(pl.lit(self._split, pl.String)),
            annotator=pl.col("annotator").fill_null(pl.lit(self._mapping.annotator or None, pl.String)),
            annotator_kind=pl.col("annotator_kind").fill_null(
                pl.lit(self._mapping.annotator_kind or None, pl.String)
            ),
        )

    def _with_document_ids(
        self, frame: pl.DataFrame, rows: pl.DataFrame, header: dict[str, str], features: Features | None
    ) -> pl.DataFrame:
        """Every row with a `left`. Only a preference has a `right`."""
        for side, content in ("doc_id", "content"), ("left", "left_content"), ("right", "right_content"):
            if rows[side].has_nulls() and rows[content].is_not_null().any():
                lacking = rows[content].set(rows[side].is_not_null(), None)
                rows = rows.with_columns(pl.col(side).fill_null(contents.ids_from(lacking)))
        if self.columns.kind == "preferences":
            is_pair = rows["doc_id"].is_null() | rows["left"].is_not_null() | rows["right"].is_not_null()
            for side in "left", "right":
                cells.refuse(
                    frame, header.get(side), is_pair & rows[side].is_null(), f"The {side} document is empty."
                )
            cells.refuse(
                frame, header.get("right"), rows["left"] == rows["right"], "Both sides are the same document."
            )
            return rows.with_columns(pl.col("left").fill_null(pl.col("doc_id")), content="left_content")
        if rows["doc_id"].has_nulls():
            if features is None or ("doc_id" in header and not self.table.sparse):
                cause = "The row has no document id, and no text to make one from."
                cells.refuse(frame, header.get("doc_id"), rows["doc_id"].is_null(), cause)
            else:
                owners = rows.select(pl.coalesce("query_id", "query"), "annotator")
                rows = rows.with_columns(pl.col("doc_id").fill_null(self._feature_ids.of(owners, *features)))
        return rows.with_columns(left="doc_id", right=pl.lit(None, pl.String))

    def _features(self, frame: pl.DataFrame, rows: pl.DataFrame, columns: list[Column]) -> Features | None:
        if "run_score" in self.columns.roles().values():
            return [f"{rows['run_name'][0]} score"], rows.select("run_score").to_numpy().astype(np.float32)
        if columns:
            matrix = self._numbers.matrix(frame, [column.header for column in columns])
            return [column.name for column in columns], matrix
        return ([], np.zeros((len(frame), 0), np.float32)) if self.table.sparse else None

    def _candidates(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._rank_is_by_system is None and rows["rank"].is_not_null().any():
            places = rows.select("query_id", "query", "rank", "system", "doc_id").drop_nulls("rank").unique()
            self._rank_is_by_system = (
                places.drop("doc_id").n_unique() > places.drop("doc_id", "system").n_unique()
            )
        ranking = pl.coalesce(
            "run_name", pl.when(bool(self._rank_is_by_system)).then("system"), pl.lit(IMPORTED_RANK)
        )
        score = pl.coalesce("run_score", -pl.col("rank"))
        lefts = rows.with_columns(
            doc_id="left", score=score, ranking=pl.when(score.is_not_null()).then(ranking)
        )
        rights = rows.drop_nulls("right").select(
            "line", "query_id", "query", doc_id="right", content="right_content"
        )
        return pl.concat([conform(lefts, CANDIDATES), conform(rights, CANDIDATES)])
