"""The one path from any format's table to records."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from . import cells, contents, doubts, judgments, known, limits, objects, times
from .answers import AnswerValues
from .clicks import LogRows
from .columns import Column, Columns, KnownFields
from .mapping import DECIMAL_MARKS, Mapping
from .preview import first_rows, without_visitors
from .problems import BadFile, counted_in, located
from .records import CANDIDATES, DOCUMENTS, LINE, QUERIES, Batch, Table, conform, gathered
from .reshaping import reshaped
from .roles import QUERY_ROLES, Roles
from .survey import Survey
from .totals import refusing_totals

Features = tuple[list[str], np.ndarray]
IMPORTED_RANK = "imported rank"
_IDS = ("query_id", "doc_id", "left", "right", "group")
_TEXT_LIMITS = {
    **dict.fromkeys(("query", "context", "comment", "reason"), limits.QUERY_CHARACTERS),
    **dict.fromkeys(
        ("system", "left_system", "right_system", "run_name", "annotator"), limits.NAME_CHARACTERS
    ),
}
_NUMBERS = ("rank", "run_score", "probability", "steps", "seconds")
_ANSWERS = ("grade", "choice", "annotator_answers")
# A log's rows are many and small, and are not written one by one.
_BATCHES_OF_A_LOG = 10


class Reader:
    """Reads a table once. `describe` says what was understood so far, also after a refusal."""

    def __init__(self, table: Table, mapping: Mapping, known_fields: KnownFields) -> None:
        self.table, self._known_fields = table, known_fields
        self._mapping = mapping = mapping.of(table.name)
        self.rows = self.unanswered = 0
        self._feature_ids = contents.FeatureIds()
        self._survey = Survey(self._frames(), whole=not table.ignores_the_rest)
        self._roles = Roles(table, self._survey, mapping)
        self.columns = Columns(self._roles, mapping, known_fields)
        self._fields_then, self._is_checked = known_fields.count(), False
        self._answers = AnswerValues(table.values | mapping.values)
        mark = DECIMAL_MARKS.get(mapping.decimal, "")
        self._numbers = cells.Numbers(mark, point_may_group=table.point_may_group)
        self._date_order, self._rank_is_by_system = mapping.dates, False
        self._ids_with_a_point: set[str] = set()
        self._log = LogRows(mapping, self._ids)

    def _frames(self) -> Iterator[pl.DataFrame]:
        known.apply_rules(self.table)
        frames = map(self._without_blank_rows, reshaped(self.table, self._mapping))
        yield from refusing_totals(self.table, frames)

    def turn(self) -> int:
        """When to read it among others: documents first, and queries by id and text before either alone."""
        if self.columns.kind == "documents":
            return 0
        return 3 if not self._roles.having("query_id") else 1 if self._roles.having("query") else 2

    def has_met_all_columns(self) -> bool:
        """Only rows of JSON can bring a new column after the survey."""
        return self._survey.is_whole or self.table.format not in ("json", "jsonl")

    def check_opened(self) -> None:
        if problem := self.table.doubt or self._survey.problem:
            with located(self.table.name), counted_in(self.table.unit):
                raise problem

    def check(self) -> None:
        """Refuses what the survey found wrong or unclear."""
        self.check_opened()
        with located(self.table.name), counted_in(self.table.unit):
            if len(self._survey.first):
                self.columns.check()
                doubts.check(self._roles, self.columns, self._mapping, self._known_fields)
            elif not self.table.may_be_empty:
                raise BadFile("The file has no rows of data.")
        self._is_checked = True

    def fraction_read(self) -> float:
        """The file itself has been read as far as the survey went."""
        return self.table.fraction_read() * min(self.rows / max(self._survey.rows, 1), 1)

    def close(self) -> None:
        self._survey.close()

    def batches(self) -> Iterator[Batch]:
        # Tables that were read since this one was opened may have added fields.
        if self._known_fields.count() > self._fields_then:
            self.columns = Columns(self._roles, self._mapping, self._known_fields)
        if not self._is_checked:
            self.check()
        self._settle_readings()
        with located(self.table.name), counted_in(self.table.unit):
            frames = self._survey.frames()
            for frame in gathered(frames, _BATCHES_OF_A_LOG) if self.columns.kind == "clicks" else frames:
                if len(frame):
                    self.columns.meet(frame)
                    self.rows += len(frame)
                    yield self._batch(frame)
            self._log.finish()
            for column in self.columns.having("grade", "annotator_answers"):
                self._answers.check_grades(column.header)

    def _settle_readings(self) -> None:
        """What one cell cannot say of itself, and the others of its table can."""
        survey, roles = self._survey, self._roles
        numeric = _numeric(self.columns.all.values())
        self._numbers.settle(
            survey.sample, sorted(name for name in numeric if pl.String in survey.dtypes[name])
        )
        # A data frame writes 12 as 12.0 once its column has had an empty cell.
        for header in roles.having(*_IDS) if self.table.format == "csv" else ():
            ids = survey.sample[header].drop_nulls()
            if ids.n_unique() > 1 and ids.str.contains(r"^\d+\.0$").all():
                self._ids_with_a_point.add(header)
        for header in roles.having("given_at"):
            self._date_order = self._date_order or times.date_order(survey.column(header))
        if (system := roles.having("system")) and (rank := roles.having("rank")):
            self._rank_is_by_system = survey.varies(system[0], [*roles.having("query_id", "query"), *rank])

    def describe(self) -> dict[str, Any]:
        notes = list(self.table.notes)
        notes += [f"Rows left out because {why}: {count:,}." for why, count in (+self.table.left_out).items()]
        is_answered = self._roles.having("choice", "probability", "annotator_answers")
        if self._roles.winner and self.columns.kind == "preferences" and not is_answered:
            notes.append(f"The {self._roles.winner} document wins in every row.")
        if self._numbers.mark == ",":
            notes.append("Numbers were read with a decimal comma.")
        if self._answers.negative_grades:
            notes.append(f"Negative grades count as 0: there are {self._answers.negative_grades:,}.")
        if self.unanswered:
            notes.append(f"Rows with no answer add no judgment: there are {self.unanswered:,}.")
        described = {
            "name": self.table.name,
            "format": self.table.format,
            "kind": self.columns.kind if self.columns.all else "",
            "rows": self.rows,
            "columns": [asdict(column) for column in self.columns.all.values()],
            "values": self._answers.taken,
            "notes": notes,
            "first_rows": first_rows(self.table, self._survey.first),
            "header_row": self.table.header_row,
        }
        return without_visitors(described)

    def _without_blank_rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        rest = frame
        for name in frame.columns:
            if rest.is_empty():
                return frame
            if name != LINE:
                written = cells.text(rest[name])
                # Files joined end to end repeat their header.
                rest = rest.filter(written.is_null() | (written == name))
        return frame.filter(~frame[LINE].is_in(rest[LINE].implode())) if len(rest) else frame

    def _batch(self, frame: pl.DataFrame) -> Batch:
        dtypes = frame.schema
        used = [c for c in self.columns.all.values() if c.role != "ignore" and c.header in dtypes]
        if nested := [frame[column.header] for column in used if dtypes[column.header] == pl.Binary]:
            frame = frame.with_columns(map(objects.as_texts, nested))
        # Text is refused as it is read if it holds a NUL, but other formats can escape one.
        for column in used if self.table.format != "csv" else ():
            if column.type != "number" and not frame[column.header].dtype.is_numeric():
                has_nul = cells.text(frame[column.header]).str.contains("\0", literal=True)
                cells.refuse(frame, column.header, has_nul, "The text holds a NUL character.")
        self._numbers.settle(frame, _numeric(used))
        header = {column.role: column.header for column in used}
        if self.columns.kind == "clicks":
            return Batch(clicks=self._log.read(frame, header))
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
        if self.columns.kind == "queries":
            return batch
        if (is_bare := self._has_only_a_query(frame, used)).any():
            frame, rows = frame.filter(~is_bare), rows.filter(~is_bare)
        if len(rows):
            features = self._features(frame, rows, [column for column in used if column.packed])
            rows = self._with_document_ids(frame, rows, header, features)
            if self.columns.kind == "preferences" or header.keys() & _ANSWERS:
                batch.judgments = self._judgments(frame, rows, header)
            batch.candidates = self._candidates(rows)
            batch.feature_names, batch.features = features or ([], None)
        return batch

    def _has_only_a_query(self, frame: pl.DataFrame, used: list[Column]) -> pl.Series:
        """Such a row lists a query that has no candidates yet."""
        is_bare = pl.repeat(not self.table.sparse, len(frame), eager=True)
        for column in used:
            if not is_bare.any():
                break
            if column.role not in QUERY_ROLES:
                is_bare &= cells.text(frame[column.header]).is_null()
        return is_bare

    def _judgments(self, frame: pl.DataFrame, rows: pl.DataFrame, header: dict[str, str]) -> pl.DataFrame:
        role = "choice" if self.columns.kind == "preferences" else "grade"
        parts = [
            (
                rows.with_columns(annotator=pl.lit(column.header[: limits.NAME_CHARACTERS])),
                {role: column.header},
            )
            for column in self.columns.having("annotator_answers")
            if column.header in frame.columns
        ]
        if not parts or role in header:
            parts.append((rows, {}))
        winner = self._roles.winner or None if role == "choice" else None
        found = [
            judgments.read(frame, part, header | answer, self._answers, self._numbers, winner)
            for part, answer in parts
        ]
        judged = pl.concat(found)
        self.unanswered += len(rows) - (judged["line"].n_unique() if len(found) > 1 else len(judged))
        return judged

    def _named_cells(self, frame: pl.DataFrame, header: dict[str, str]) -> pl.DataFrame:
        """A column for each role that one column can have, null where the table has none."""
        readers = {
            **dict.fromkeys(_IDS, self._ids),
            **{
                role: lambda frame, name, n=n: cells.short_text(frame, name, n)
                for role, n in _TEXT_LIMITS.items()
            },
            **dict.fromkeys(_NUMBERS, self._numbers.read),
            "tags": lambda frame, name: cells.tags(frame[name]),
            "given_at": lambda frame, name: times.read(frame, name, self._date_order),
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
            query=pl.col("query").fill_null(pl.lit(self._mapping.query or None, pl.String)),
            split=pl.col("split").fill_null(
                pl.lit(self._mapping.split or self.table.split or None, pl.String)
            ),
            annotator=pl.col("annotator").fill_null(pl.lit(self._mapping.annotator or None, pl.String)),
            annotator_kind=pl.col("annotator_kind").fill_null(
                pl.lit(self._mapping.annotator_kind or None, pl.String)
            ),
        )

    def _ids(self, frame: pl.DataFrame, header: str) -> pl.Series:
        ids = cells.ids(frame, header, limits.ID_CHARACTERS)
        return ids.str.strip_suffix(".0") if header in self._ids_with_a_point else ids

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
        if self._roles.having("run_score"):
            return [f"{rows['run_name'][0]} score"], rows.select("run_score").to_numpy().astype(np.float32)
        if columns:
            matrix = self._numbers.matrix(frame, [column.header for column in columns])
            return [column.name for column in columns], matrix
        return ([], np.zeros((len(frame), 0), np.float32)) if self.table.sparse else None

    def _candidates(self, rows: pl.DataFrame) -> pl.DataFrame:
        ranking = pl.coalesce(
            "run_name", pl.when(self._rank_is_by_system).then("system"), pl.lit(IMPORTED_RANK)
        )
        score = pl.coalesce("run_score", -pl.col("rank"))
        lefts = rows.with_columns(
            doc_id="left",
            system=pl.coalesce("left_system", "system"),
            score=score,
            ranking=pl.when(score.is_not_null()).then(ranking),
        )
        rights = rows.drop_nulls("right").select(
            "line", "query_id", "query", doc_id="right", content="right_content", system="right_system"
        )
        return pl.concat([conform(lefts, CANDIDATES), conform(rights, CANDIDATES)])


def _numeric(columns: Iterable[Column]) -> list[str]:
    return [
        c.header for c in columns if c.type == "number" or c.role in (*_NUMBERS, "grade", "annotator_answers")
    ]
