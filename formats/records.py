"""What the readers hand on: a `Table` of cells from each format, and `Batch`es of records from each table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from .problems import BadFile

# No header can have this name, since NUL is refused.
LINE = "\0line"
BATCH_CELLS = 500_000
BATCH_ROWS = 10_000
BATCH_BYTES = 3 * 2**20


@dataclass
class Table:
    """Frames of cells under the file's own headers, with each row's place in the `LINE` column.

    A column holds text, numbers, lists of text, or nested records as bytes of JSON. Later
     frames may bring new columns.
    """

    name: str
    format: str
    frames: Iterator[pl.DataFrame]
    fraction_read: Callable[[], float] = lambda: 0.0
    unit: str = "line"
    # What the format itself says of its columns and its kind.
    roles: dict[str, str] = field(default_factory=dict)
    kind: str = ""
    split: str = ""
    values: dict[str, str] = field(default_factory=dict)
    # The columns in which it keeps answers, whatever their names.
    answer_columns: list[str] = field(default_factory=list)
    # A column that is not given a role is of no use, so there is nothing to ask about it.
    ignores_the_rest: bool = False
    # `text1` may have been shown on the right.
    hides_its_sides: bool = False
    # A line may stop before its last cells.
    has_short_rows: bool = False
    # Where semicolons part the cells, 1.234 is as likely to be a thousand and more.
    point_may_group: bool = False
    # Formats whose query ids are mere counters, so that two files can clash by accident.
    numbers_its_queries: bool = False
    # A feature that a row or a frame omits is 0, not missing.
    sparse: bool = False
    may_be_empty: bool = False
    notes: list[str] = field(default_factory=list)
    # How many rows were left out, by the reason.
    left_out: Counter[str] = field(default_factory=Counter)
    # A sheet's first rows as they are written, and which of them, from 1, is the header.
    top_rows: list[list[str]] = field(default_factory=list)
    header_row: int | None = None
    # Raised once the table has been described, so that the user sees the columns that it is about.
    doubt: BadFile | None = None


QUERIES = pl.Schema(
    {
        "line": pl.Int64(),
        "query_id": pl.String(),
        "query": pl.String(),
        "context": pl.String(),
        "group": pl.String(),
        "tags": pl.List(pl.String),
        "split": pl.String(),
    }
)
DOCUMENTS = pl.Schema({"line": pl.Int64(), "doc_id": pl.String(), "content": pl.String()})
CANDIDATES = pl.Schema(
    {
        "line": pl.Int64(),
        "query_id": pl.String(),
        "query": pl.String(),
        "doc_id": pl.String(),
        "content": pl.String(),
        "system": pl.String(),
        "ranking": pl.String(),
        "score": pl.Float64(),
    }
)
JUDGMENTS = pl.Schema(
    {
        "line": pl.Int64(),
        "query_id": pl.String(),
        "query": pl.String(),
        "left": pl.String(),
        "right": pl.String(),
        "outcome": pl.String(),
        "value": pl.Float64(),
        "steps": pl.Float64(),
        "annotator": pl.String(),
        "annotator_kind": pl.String(),
        "given_at": pl.Datetime("us", "UTC"),
        "seconds": pl.Float64(),
        "comment": pl.String(),
        "reason": pl.String(),
    }
)
CLICKS = pl.Schema(
    {
        "search_id": pl.String(),
        "query_id": pl.String(),
        "query": pl.String(),
        "doc_id": pl.String(),
        "position": pl.Int32(),
        "ordinal": pl.Int32(),
        "action": pl.Int8(),
    }
)


@dataclass
class Batch:
    """Some rows of a table, as records.

    A row names its query by `query_id`, or by `query` where the id is null. `content` is a JSON object of
    fields, or null where the row has none. Every candidate that a judgment names is in `candidates` too, so
    candidates may repeat. `features` has a row for each candidate, and NaN where a value is missing.
    `score` is the candidate's in the ranking named `ranking`: higher is better.

    A judgment with a `right` is a preference, and `value` is the probability that left wins. One without is
    a grade for `left`. `outcome` is `answer`, `neither`, `cant_judge` or `undo`; the last two have no value.

    A row of `clicks` tells any of three things about a search: its query; where it showed a document, as a
    `position` from 1 or an `ordinal` that may start from 0; and the `clicks.Action` that was taken on that.
    """

    queries: pl.DataFrame = field(default_factory=QUERIES.to_frame)
    documents: pl.DataFrame = field(default_factory=DOCUMENTS.to_frame)
    candidates: pl.DataFrame = field(default_factory=CANDIDATES.to_frame)
    judgments: pl.DataFrame = field(default_factory=JUDGMENTS.to_frame)
    clicks: pl.DataFrame = field(default_factory=CLICKS.to_frame)
    feature_names: list[str] = field(default_factory=list)
    features: np.ndarray | None = None


def rows_a_batch(columns: int) -> int:
    return max(1, min(BATCH_ROWS, BATCH_CELLS // max(columns, 1)))


def gathered(frames: Iterator[pl.DataFrame], batches: int = 1) -> Iterator[pl.DataFrame]:
    """Joins frames that have the same columns. Blocks are small, and each batch has a fixed cost."""
    held: list[pl.DataFrame] = []
    rows = size = 0
    for frame in frames:
        if frame.is_empty():
            yield frame
            continue
        is_full = rows + len(frame) > batches * BATCH_ROWS or size > batches * BATCH_BYTES
        if held and (is_full or frame.schema != held[0].schema):
            joined, held, rows, size = pl.concat(held, rechunk=True), [], 0, 0
            yield joined
        held.append(frame)
        rows, size = rows + len(frame), size + int(frame.estimated_size())
    if held:
        yield pl.concat(held, rechunk=True)


def no_rows(names: Iterable[str] = ()) -> pl.DataFrame:
    return pl.DataFrame(schema={LINE: pl.Int64, **dict.fromkeys(names, pl.String)})


def conform(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The schema's columns of `rows`, null where `rows` has none."""
    return rows.select(
        (pl.col(name) if name in rows.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in schema.items()
    )
