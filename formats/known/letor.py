"""LETOR, SVMlight and RankLib (`2 qid:1 1:7.5 2:0.25 # 007 oak desk`), and LightGBM's form of it."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from .. import limits
from ..cells import refuse, restored_ids
from ..mapping import STAND_INS
from ..objects import FEATURES
from ..problems import BadFile, quote
from ..records import LINE, Table, gathered, rows_a_batch
from ..text import Text
from .signatures import NUMBER, UNJUDGED, TextFile

_LINE = re.compile(rf"\S+\s+qid:\S+\s*(?:$|#|\d+:)|{NUMBER}\s+\d+:{NUMBER}(?:\s+\d+:{NUMBER})*\s*(?:#|$)")
_QUERY_HEADER = re.compile(r"#\s*qid:(\S+?):\s*(.*?)(?:\*[\d.]+)?$")
_FEATURE_HEADER = re.compile(r"#\s*feature (\d{1,9}):\s*(.+)$")
_TRAILING_HEADERS = r" # (?:qid:\S+|feature \d+): .*"
_ROLES = {"qid": "query_id", "query": "query", "docid": "doc_id", "label": "grade", "split": "split"}


def matches(file: TextFile) -> bool:
    return file.group_sizes is not None or bool(_LINE.match(file.lines[0]))


def read(file: TextFile) -> list[Table]:
    frames = _Reader(PurePosixPath(file.name).name.removesuffix(".gz"), file.group_sizes).frames(file.text)
    table = file.table("letor", gathered(frames), roles=_ROLES, kind="candidates", values=UNJUDGED)
    table.numbers_its_queries = table.sparse = table.ignores_the_rest = True
    return [table]


def read_group_sizes(text: Text) -> np.ndarray:
    sizes = [np.zeros(0, np.int64)]
    for lines in text.frames():
        numbers = lines["text"].cast(pl.Int32, strict=False)
        cause = "Each line must be the number of rows in one query."
        refuse(lines, None, numbers.is_null() | (numbers < 0), cause)
        sizes.append(numbers.to_numpy())
    return np.concatenate(sizes)


@dataclass
class _Reader:
    file_name: str
    group_sizes: np.ndarray | None
    rows_read: int = 0
    queries: dict[str, str] = field(default_factory=dict)
    feature_names: dict[int, str] = field(default_factory=dict)
    # A batch keeps the columns of earlier ones, so that most batches of a file have the same.
    indices: set[int] = field(default_factory=set)

    def frames(self, text: Text) -> Iterator[pl.DataFrame]:
        for lines in text.frames():
            is_header = lines["text"].str.starts_with("#")
            for header in lines["text"].filter(is_header):
                self._read_header(header)
            if len(lines := lines.filter(~is_header)):
                yield from self._parse(lines)
        if self.group_sizes is not None and self.rows_read != self.group_sizes.sum():
            raise self._sizes_differ()

    def _read_header(self, header: str) -> None:
        if match := _QUERY_HEADER.match(header):
            self.queries[match[1]] = match[2]
        elif match := _FEATURE_HEADER.match(header):
            self.feature_names[int(match[1])] = match[2]

    def _without_headers(self, comments: pl.Series) -> pl.Series:
        """Our own export has its header lines at the ends of rows, where XGBoost can bear them."""
        headers = comments.str.extract(_TRAILING_HEADERS, 0)
        for line in headers.drop_nulls():
            for header in line.split(" # ")[1:]:
                self._read_header("# " + header.replace(STAND_INS["#"], "#").strip())
        return comments.str.strip_suffix(headers.fill_null(""))

    def _parse(self, lines: pl.DataFrame) -> Iterator[pl.DataFrame]:
        data, comment = lines["text"].str.splitn("#", 2).struct.unnest()
        comment = self._without_headers(comment)
        start = data.str.extract(r"^\S+(?:\s+qid:\S*)?\s*", 0)
        pairs = _with_missing(data.str.strip_prefix(start), comment).str.strip_chars()
        rows, indices, values = _features(lines[LINE], pairs)
        self.indices.update(np.flatnonzero(np.bincount(indices)).tolist())
        if (highest := max(self.indices, default=0)) <= limits.FEATURES:
            self.indices.update(range(1, highest))
        if len(self.indices) > limits.FEATURES:
            raise BadFile(
                f"There are more features than the limit of {limits.FEATURES:,}.", line=lines[LINE][0]
            )
        known = np.array(sorted(self.indices), dtype=np.int64)
        names = [FEATURES + self.feature_names.get(index, f"f{index}") for index in known.tolist()]
        if len(set(names)) < len(names):
            raise BadFile("Two features have the same name.")
        column_of = np.zeros(highest + 1, np.int64)
        column_of[known] = np.arange(len(known))
        cells = self._cells(lines, start, comment.str.strip_chars())
        step = rows_a_batch(len(known) // 2)
        for first in range(0, len(cells), step):
            part = cells.slice(first, step)
            chosen = slice(*np.searchsorted(rows, [first, first + step]))
            matrix = np.zeros((len(known), len(part)), np.float32)
            matrix.ravel()[(column_of * len(part) - first)[indices[chosen]] + rows[chosen]] = values[chosen]
            yield part.hstack([pl.Series(name, column) for name, column in zip(names, matrix, strict=True)])

    def _cells(self, lines: pl.DataFrame, start: pl.Series, comment: pl.Series) -> pl.DataFrame:
        label = start.str.extract(r"^\S+", 0)
        refuse(lines, None, label.str.contains(":"), "The line must start with a grade.")
        qid = self._query_ids(lines, start.str.extract(r"\sqid:(\S+)"))
        self.rows_read += len(lines)
        remark, named = pl.col("comment"), pl.col("comment").str.extract(r"(?i)\bdoc_?id\s*[=:]\s*(\S+)")
        bare = named.is_null() & ~remark.str.contains(r"^\S+\s*=")
        listed = pl.col("qid").replace_strict(self.queries, default=None, return_dtype=pl.String)
        return (
            pl.DataFrame({LINE: lines[LINE], "label": label, "qid": qid, "comment": comment})
            .select(
                LINE,
                "label",
                "qid",
                docid=pl.when(bare).then(remark.str.extract(r"^\S+", 0)).otherwise(named),
                query=listed,
                remark=pl.when(bare).then(remark.str.extract(r"^\S+\s+(.+)$")),
                split=remark.str.extract(r"\bsplit = (train|test)\b"),
                named_query=remark.str.extract(r"\bquery_id = (\S+)"),
            )
            .pipe(_with_query_text)
            .with_columns(
                qid=restored_ids(pl.coalesce("named_query", "qid")), docid=restored_ids(pl.col("docid"))
            )
            .drop("named_query")
            .pipe(_without_empty_columns)
        )

    def _query_ids(self, lines: pl.DataFrame, qid: pl.Series) -> pl.Series:
        if self.group_sizes is None:
            cause = "The line has no qid. For LightGBM's form, import the .query file of group sizes with it."
            refuse(lines, None, qid.is_null(), cause)
            return qid
        ends = np.cumsum(self.group_sizes)
        groups = np.searchsorted(ends, np.arange(len(lines)) + self.rows_read, side="right")
        if groups[-1] >= len(ends):
            raise self._sizes_differ()
        return qid.fill_null(f"{self.file_name}:" + pl.Series(groups + 1).cast(pl.String))

    def _sizes_differ(self) -> BadFile:
        return BadFile("The group sizes in its .query file do not add up to the number of rows.")


def _with_missing(pairs: pl.Series, comments: pl.Series) -> pl.Series:
    """An omitted feature is 0, unless the comment lists it, as in `missing = 1,3`."""
    listed = comments.str.extract(r"\bsplit = \w+ missing = (\d+(?:,\d+)*)")
    if listed.null_count() == len(listed):
        return pairs
    return pairs + (listed.str.replace_all(",", ":NaN ") + ":NaN").fill_null("")


def _without_empty_columns(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.drop(name for name in ("docid", "query", "split") if cells[name].null_count() == len(cells))


def _with_query_text(cells: pl.DataFrame) -> pl.DataFrame:
    """What follows the id in a comment is the query only if all the query's rows agree on it."""
    agreed = (pl.col("remark").n_unique() == 1).over("qid").all() & (pl.len() > pl.col("qid").n_unique())
    return cells.with_columns(pl.col("query").fill_null(pl.when(agreed).then("remark"))).drop("remark")


def _features(lines: pl.Series, pairs: pl.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, index and value of every `index:value`, parsed all at once as a table of two columns."""
    if any(pairs.str.contains(gap, literal=True).any() for gap in ("\t", "  ")):
        pairs = pairs.str.replace_all(r"\s+", " ")
    counts = (pairs.str.count_matches(" ", literal=True) + (pairs != "").cast(pl.UInt32)).to_numpy()
    rows = np.repeat(np.arange(len(pairs), dtype=np.int32), counts)
    if not len(rows):
        return rows, rows, np.zeros(0, np.float32)
    source = io.BytesIO()
    filled = pairs.filter(pairs != "").to_frame()
    filled.write_csv(source, include_header=False, quote_style="never", line_terminator=" ")
    try:
        schema = {"index": pl.UInt32, "value": pl.Float32}
        parsed = pl.read_csv(
            source.getvalue(), separator=":", eol_char=" ", quote_char=None, has_header=False, schema=schema
        )
    except pl.exceptions.PolarsError:
        raise _first_fault(lines, pairs) from None
    if len(parsed) != len(rows) or parsed["index"].has_nulls() or parsed["value"].has_nulls():
        raise _first_fault(lines, pairs)
    indices, values = parsed["index"].to_numpy().astype(np.int64), parsed["value"].to_numpy()
    if indices.max() > _HIGHEST_INDEX:
        raise _first_fault(lines, pairs)
    if ((np.diff(indices) <= 0) & (np.diff(rows) == 0)).any():
        places, repeats = np.unique(rows.astype(np.int64) << 32 | indices, return_counts=True)
        if repeats.max() > 1:
            row, index = divmod(int(places[repeats.argmax()]), 2**32)
            raise BadFile(f"Feature {index} is given twice.", line=lines[row])
    return rows, indices, values


_HIGHEST_INDEX = 999_999


def _first_fault(lines: pl.Series, pairs: pl.Series) -> BadFile:
    words = (
        pl.DataFrame({"line": lines, "word": pairs.str.split(" ")})
        .explode("word")
        .filter(pl.col("word") != "")
    )
    index, value = words["word"].str.splitn(":", 2).struct.unnest()
    bad = ~index.str.contains(r"^[0-9]{1,6}$") | value.cast(pl.Float32, strict=False).is_null()
    line, word = words.row(int(bad.arg_max() or 0))
    cause = (
        f"{quote(word)} is not a feature. Write an index up to {_HIGHEST_INDEX:,} and a number, as in 3:0.25."
    )
    return BadFile(cause, line=line)
