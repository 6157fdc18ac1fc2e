"""A batch's results from Mechanical Turk. Only the `Input.` and `Answer.` columns are the requester's own."""

from collections.abc import Iterator

import polars as pl

from .. import cells
from ..mapping import plain
from ..records import Table
from .signatures import by_header, has

_ROLES = {"workerid": "annotator", "submittime": "given_at", "worktimeinseconds": "seconds"}


def matches(table: Table, headers: list[str]) -> bool:
    return has(headers, "hitid", "workerid") and any(name.lower().startswith("answer.") for name in headers)


def apply(table: Table, headers: list[str]) -> None:
    table.answer_columns = [name for name in headers if name.lower().startswith("answer.")]
    turks_own = [name for name in headers if not name.lower().startswith(("input.", "answer."))]
    table.roles = dict.fromkeys(turks_own, "ignore") | by_header(headers, _ROLES)
    # Rows stop before the last two columns, Approve and Reject, which are for the requester to fill.
    table.has_short_rows = plain(headers[-1]) == "reject"
    table.frames = _not_rejected(table, table.frames)


def _not_rejected(table: Table, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        rejected = pl.repeat(False, len(frame), eager=True)
        for column in frame:
            if plain(column.name) == "assignmentstatus":
                rejected |= cells.text(column).str.to_lowercase().eq_missing("rejected")
            elif plain(column.name) == "reject":
                rejected |= cells.text(column).is_not_null()
        table.left_out["the assignment was rejected"] += int(rejected.sum())
        yield frame.filter(~rejected)
