"""Columns of cells as ids, text and numbers, or a refusal that names the first bad cell."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from .mapping import STAND_INS
from .problems import BadFile, Remedy, quote
from .records import LINE

MISSING = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "?"]
# A spreadsheet's errors, as it saves them in a CSV file.
MISSING += ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
_TRUTH = {"true": "1", "false": "0"}
_GROUPS = r"^[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d+)?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_SPACES = " \u00a0\u202f'"
_SAY_THE_MARK = [
    Remedy("The decimal mark is a point: 1.5", {"decimal": "point"}),
    Remedy("The decimal mark is a comma: 1,5", {"decimal": "comma"}),
]


def refuse(
    frame: pl.DataFrame, column: str | None, bad: pl.Series, cause: str, remedies: Sequence[Remedy] = ()
) -> None:
    """Raise for the first row where `bad` holds. `{}` in `cause` stands for that row's cell."""
    if bad.any():
        row = int(bad.arg_true()[0])
        value = quote(text(frame[column].slice(row, 1))[0] or "") if column else ""
        raise BadFile(cause.replace("{}", value), line=frame[LINE][row], column=column, remedies=remedies)


def ignoring(column: str) -> Remedy:
    return Remedy(f"Ignore {quote(column)}", {"columns": {column: "ignore"}})


def text(cells: pl.Series) -> pl.Series:
    """Cells as trimmed text, null where empty. A whole number has no point, as its author typed it."""
    if isinstance(cells.dtype, pl.List):
        cells = cells.list.join(", ")
    elif cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.to_frame().select(trimmed(pl.first().cast(pl.String))).to_series()


def trimmed(cells: pl.Expr) -> pl.Expr:
    return pl.when(cells.str.strip_chars().str.len_bytes() > 0).then(cells.str.strip_chars())


def composed(cells: pl.Series) -> pl.Series:
    """In Unicode's NFC. Most text is ASCII, and finding that out is a hundred times as fast."""
    odd = (cells.str.len_chars() != cells.str.len_bytes()).arg_true()
    return cells.clone().scatter(odd, cells.gather(odd).str.normalize("NFC")) if len(odd) else cells


def short_text(frame: pl.DataFrame, column: str, limit: int) -> pl.Series:
    cells = composed(text(frame[column])).str.replace_all("\u00a0", " ", literal=True)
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
    """Whether most cells of text are numbers, so that the rest are mistakes. None if all are missing."""
    tidy = cells.drop_nulls().head(1000)
    is_plain = not np.isnan(tidy.cast(pl.Float64, strict=False).to_numpy()).any()
    if not is_plain:
        tidy = _tidy(tidy).drop_nulls()
    if tidy.is_empty():
        return None
    # A code with a leading zero, or with more digits than a number keeps.
    if tidy.str.contains(r"^0\d+$|^\d{17,}$|^9\d{15}$").any():
        return False
    return is_plain or 2 * are_numbers(tidy).sum() > len(tidy)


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
        """Columns as floats, with NaN where a cell is missing."""
        simple = [name for name in columns if self._is_simple(frame[name])]
        cast = frame.select(pl.col(simple).cast(pl.Float64, strict=False)).to_dict() if simple else {}
        for name in columns:
            if name not in cast or cast[name].null_count() != frame[name].null_count():
                cast[name] = self.read(frame, name)
        matrix = pl.DataFrame([cast[name].alias(name) for name in columns]).to_numpy(order="c")
        if max(np.fmax.reduce(matrix, axis=None), -np.fmin.reduce(matrix, axis=None)) > _LARGEST:
            for name in columns:
                self.read(frame, name)  # Names the cell.
        return matrix

    def read(self, frame: pl.DataFrame, column: str) -> pl.Series:
        """A column as finite numbers, null where a cell is missing."""
        cells = frame[column]
        numbers = cells.cast(pl.Float64, strict=False) if self._is_simple(cells) else None
        if numbers is None or numbers.null_count() != cells.null_count():
            tidy = _tidy(cells)
            if not self.mark:
                doubtful = tidy.str.contains(_EITHER) & (tidy.str.contains(",") | self._point_may_group)
                refuse(frame, column, doubtful, "{} could be a decimal or thousands.", _SAY_THE_MARK)
            numbers = _with_mark(tidy, self.mark or ".")
            cause = "{} is not a number, as this column's other cells are."
            refuse(frame, column, numbers.is_null() & tidy.is_not_null(), cause, [ignoring(column)])
        numbers = numbers.fill_nan(None)
        refuse(frame, column, numbers.abs() > _LARGEST, _TOO_LARGE)
        return numbers

    def _is_simple(self, cells: pl.Series) -> bool:
        point = self.mark == "." or not (self.mark or self._point_may_group)
        return cells.dtype.is_numeric() or (cells.dtype == pl.String and point)


_LARGEST = float(np.finfo(np.float32).max)
_TOO_LARGE = "{} is infinite or too large. Leave the cell empty if the value is missing."
