"""Columns of cells as ids, text, numbers and times, or a refusal that names the first bad cell."""

from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import numpy as np
import polars as pl

from .mapping import STAND_INS
from .problems import BadFile, quote
from .records import LINE

MISSING = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "?"]
_TRUTH = {"true": "1", "false": "0"}
_GROUPS = r"^[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d+)?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_SPACES = " \u00a0\u202f'"
_EARLIEST, _LATEST = datetime(1971, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)


def refuse(frame: pl.DataFrame, column: str | None, bad: pl.Series, cause: str) -> None:
    """Raise for the first row where `bad` holds. `{}` in `cause` stands for that row's cell."""
    if bad.any():
        row = int(bad.arg_true()[0])
        value = quote(frame[column][row]) if column else ""
        raise BadFile(cause.replace("{}", value), line=frame[LINE][row], column=column)


def text(cells: pl.Series) -> pl.Series:
    """Cells as trimmed text, null where empty. A whole number has no point, as its author typed it."""
    if isinstance(cells.dtype, pl.List):
        cells = cells.list.join(", ")
    elif cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def short_text(frame: pl.DataFrame, column: str, limit: int) -> pl.Series:
    cells = text(frame[column]).str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    refuse(
        frame,
        column,
        cells.str.len_chars() > limit,
        f"{{}} is longer than the limit of {limit:,} characters.",
    )
    return cells


def ids(frame: pl.DataFrame, column: str, limit: int) -> pl.Series:
    if frame[column].dtype.is_float():
        refuse(
            frame, column, frame[column].abs() >= 1e15, "{} has lost digits as a number. Save ids as text."
        )
    return short_text(frame, column, limit)


def restored_ids(ids: pl.Expr) -> pl.Expr:
    return ids.str.replace_many(list(STAND_INS.values()), list(STAND_INS))


def tags(cells: pl.Series) -> pl.Series:
    if not isinstance(cells.dtype, pl.List):
        cells = text(cells).str.replace_all("[;|]", ",").str.split(",")
    return cells.list.eval(pl.element().str.strip_chars().filter(pl.element().str.strip_chars() != ""))


def _tidy(cells: pl.Series) -> pl.Series:
    tidy = text(cells).str.normalize("NFKC").str.to_lowercase().str.replace("−", "-", literal=True)
    tidy = tidy.str.replace(r"^(-?)\p{Sc} ?(-?\d)|(\d) ?\p{Sc}$", "${1}${2}${3}")
    return tidy.replace({**dict.fromkeys(MISSING), **_TRUTH})


def _with_mark(cells: pl.Series, mark: str) -> pl.Series:
    """Tidy cells as numbers, given the decimal mark. Null where they are none."""
    group = "," if mark == "." else "."
    cell = pl.first()
    grouped = cell.str.contains(_GROUPS.format(group + _SPACES, mark))
    bare = pl.when(grouped).then(cell.str.replace_all(f"[{group}{_SPACES}]", "")).otherwise(cell)
    usable = pl.when(~bare.str.contains(group, literal=True)).then(bare.str.replace(",", ".", literal=True))
    return cells.to_frame().select(usable.cast(pl.Float64, strict=False)).to_series()


def is_numeric(cells: pl.Series) -> bool | None:
    """Whether most cells are numbers, so that the rest are mistakes. None if all are missing."""
    if cells.dtype.is_numeric():
        return True
    if cells.null_count() < len(cells) and isinstance(cells.dtype, pl.List):
        return False
    tidy = cells.drop_nulls().head(1000)
    if tidy.dtype != pl.String or tidy.cast(pl.Float64, strict=False).fill_nan(None).has_nulls():
        tidy = _tidy(tidy).drop_nulls()
    if tidy.is_empty():
        return None
    if tidy.str.contains(r"^0\d+$").any():
        return False
    return 2 * are_numbers(tidy).sum() > len(tidy)


def are_numbers(cells: pl.Series) -> pl.Series:
    """Which cells are missing, or numbers under either decimal mark."""
    simple = cells.cast(pl.Float64, strict=False)
    if simple.null_count() == cells.null_count():
        return simple.is_not_null() | cells.is_null()
    tidy = _tidy(cells)
    return tidy.is_null() | _with_mark(tidy, ".").is_not_null() | _with_mark(tidy, ",").is_not_null()


class Numbers:
    """Reads one table's numbers, settling from its cells whether its decimal mark is a point or a comma."""

    def __init__(self, mark: str = "", *, point_may_group: bool = False) -> None:
        self.mark = mark
        self._point_may_group = point_may_group

    def settle(self, frame: pl.DataFrame, columns: Sequence[str]) -> None:
        """Take the decimal mark from the first column with a number that only one mark explains."""
        for column in columns:
            if self.mark:
                return
            if frame[column].dtype == pl.String and frame[column].str.contains("[.,]").any():
                tidy = _tidy(frame[column])
                point, comma = _with_mark(tidy, ".").is_null(), _with_mark(tidy, ",").is_null()
                if (votes := int(comma.sum()) - int(point.sum())) != 0:
                    self.mark = "." if votes > 0 else ","

    def matrix(self, frame: pl.DataFrame, columns: Sequence[str]) -> np.ndarray:
        """Columns as float32, with NaN where a cell is missing."""
        simple = [name for name in columns if self._is_simple(frame[name])]
        cast = frame.select(pl.col(simple).cast(pl.Float32, strict=False)).to_dict() if simple else {}
        for name in columns:
            if name not in cast or cast[name].null_count() != frame[name].null_count():
                cast[name] = self.read(frame, name).cast(pl.Float32)
        matrix = pl.DataFrame([cast[name].alias(name) for name in columns]).to_numpy(order="c")
        if (infinite := np.isinf(matrix)).any():
            column = int(np.argwhere(infinite)[0, 1])
            refuse(frame, columns[column], pl.Series(infinite[:, column]), _TOO_LARGE)
        return matrix

    def read(self, frame: pl.DataFrame, column: str) -> pl.Series:
        """A column as finite numbers, null where a cell is missing."""
        cells = frame[column]
        numbers = cells.cast(pl.Float64, strict=False) if self._is_simple(cells) else None
        if numbers is None or numbers.null_count() != cells.null_count():
            tidy = _tidy(cells)
            if not self.mark:
                doubtful = tidy.str.contains(_EITHER) & (tidy.str.contains(",") | self._point_may_group)
                cause = (
                    "{} could be a decimal or thousands. Say whether the decimal mark is a point or a comma."
                )
                refuse(frame, column, doubtful, cause)
            numbers = _with_mark(tidy, self.mark or ".")
            cause = "{} is not a number, as this column's other cells are. Correct it, or map the column."
            refuse(frame, column, numbers.is_null() & tidy.is_not_null(), cause)
        numbers = numbers.fill_nan(None)
        refuse(frame, column, numbers.abs() > float(np.finfo(np.float32).max), _TOO_LARGE)
        return numbers

    def _is_simple(self, cells: pl.Series) -> bool:
        point = self.mark == "." or not (self.mark or self._point_may_group)
        return cells.dtype.is_numeric() or (cells.dtype == pl.String and point)


_TOO_LARGE = "{} is infinite or too large. Leave the cell empty if the value is missing."


def times(frame: pl.DataFrame, column: str) -> pl.Series:
    cells = text(frame[column])
    parsed = {cell: _time(cell) for cell in cells.drop_nulls().unique()}
    moments = pl.Series([parsed.get(cell) for cell in cells], dtype=pl.Datetime("us", "UTC"))
    cause = (
        "{} is not a time that can be read one way only. Write 2024-01-31T09:30:00Z, or ignore the column."
    )
    refuse(frame, column, moments.is_null() & cells.is_not_null(), cause)
    return moments


def _epoch(cell: str) -> datetime:
    seconds = float(cell)
    return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)


def _time(cell: str) -> datetime | None:
    """ISO 8601, seconds or milliseconds since 1970, or Mechanical Turk's dates. UTC by default."""
    for parse in (_epoch, datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(cell.removesuffix(" UTC"))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError, OSError):
            continue
        if _EARLIEST <= moment <= _LATEST:
            return moment
    return None
