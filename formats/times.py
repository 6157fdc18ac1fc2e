"""Times as people and tools write them, wherever they have one reading only."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from . import cells
from .problems import Remedy

_EARLIEST, _LATEST = datetime(1971, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
_YEAR_LAST = r"(?:^|\s)(\d{1,2})[./-](\d{1,2})[./-]\d{2}"
_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
}
_SAY_THE_ORDER = [
    Remedy("The day comes first: 31/01/2024", {"dates": "day-first"}),
    Remedy("The month comes first: 01/31/2024", {"dates": "month-first"}),
]


def date_order(parts: Iterable[pl.Series]) -> str:
    """`day-first` or `month-first`, if the dates of a column allow only one."""
    orders = set()
    for part in parts:
        first, second = cells.text(part).str.extract_groups(_YEAR_LAST).struct.unnest()
        for order, numbers in ("day-first", first), ("month-first", second):
            if (numbers.cast(pl.Int8, strict=False) > 12).any():
                orders.add(order)
    return orders.pop() if len(orders) == 1 else ""


def read(frame: pl.DataFrame, column: str, order: str) -> pl.Series:
    """UTC, unless a cell names its zone."""
    written = cells.text(frame[column])
    readings = {cell: _readings(cell, order) for cell in written.drop_nulls().unique()}
    counts = pl.Series([len(readings[cell]) if cell else 1 for cell in written])
    cause = "{} is not a time. Write it as 2024-01-31T09:30:00Z."
    cells.refuse(frame, column, counts == 0, cause, [cells.ignoring(column)])
    cells.refuse(frame, column, counts > 1, "{} could have the day or the month first.", _SAY_THE_ORDER)
    return pl.Series([cell and min(readings[cell]) for cell in written], dtype=pl.Datetime("us", "UTC"))


def _readings(cell: str, order: str) -> set[datetime]:
    for parse in _since_1970, datetime.fromisoformat:
        with suppress(ValueError, OverflowError, OSError):
            if found := _plausible(parse(cell)):
                return found
    days_first = [False]
    if re.search(_YEAR_LAST, cell):
        days_first = [order == "day-first"] if order else [True, False]
    with suppress(ValueError, OverflowError, ArithmeticError):
        return {moment for day_first in days_first for moment in _in_full(cell[:100], day_first)}
    return set()


def _since_1970(cell: str) -> datetime:
    """In seconds or milliseconds, or in a spreadsheet's days, of which 25,569 had passed by then."""
    seconds = float(cell)
    if 30_000 < seconds < 100_000:
        seconds = round((seconds - 25_569) * 24 * 3600)
    return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)


def _in_full(cell: str, day_first: bool) -> set[datetime]:
    """dateutil fills in what a cell leaves out, which two different defaults bring to light."""
    defaults = datetime(2000, 1, 1), datetime(2004, 3, 3)
    one, other = (parser.parse(cell, default=day, dayfirst=day_first, tzinfos=_offset) for day in defaults)
    return _plausible(one) if one == other else set()


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is not None:
        return seconds
    if zone and zone not in _HOURS:
        raise ValueError(f"{zone} is not a known time zone.")
    return 3600 * _HOURS.get(zone or "", 0)


def _plausible(moment: datetime) -> set[datetime]:
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return {moment} if _EARLIEST <= moment <= _LATEST else set()
