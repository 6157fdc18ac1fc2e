"""A click log in a table: a row for each result that a search showed, and whether it was clicked."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum

import polars as pl

from . import cells, limits
from .answers import fold
from .headers import ID, NAMES, key
from .mapping import ROLES, Mapping
from .problems import BadFile, Remedy, listed, quote
from .records import CLICKS, LINE, Table, conform


class Action(IntEnum):
    """The most that a visitor did with a result."""

    NONE, CLICK, CART, PURCHASE = range(4)


_ACTIONS = {"clicked": Action.CLICK, "added_to_cart": Action.CART, "purchased": Action.PURCHASE}
_CLICKED = ["clicked", "click", "isclicked", "wasclicked", "isclick"]
_NAMES = {
    "search_id": ["searchid", "searchrequestid", "searchuuid", "requestid", "serpid"],
    "query_id": [name for name in NAMES["query_id"] if name != "searchid"],
    "query": [*NAMES["query"], "userquery"],
    "doc_id": [*NAMES["doc_id"], "objectid", "resultid"],
    "position": ["position", "pos", "resultposition", *NAMES["rank"]],
    "clicked": [*_CLICKED, "clicks"],
    "added_to_cart": ["addedtocart", "addtocart", "carted", "cart"],
    "purchased": ["purchased", "purchase", "bought", "ordered", "converted", "conversion"],
}
_ABOUT_CLICKS = re.compile(r"click|^ctr$")
_WORDS = {"yes": "1", "y": "1", "true": "1", "t": "1", "no": "0", "n": "0", "false": "0", "f": "0"}
_FEWEST_FOR_ALL_CLICKED = 20

ReadColumn = Callable[[pl.DataFrame, str], pl.Series]


def roles_by_name(headers: Sequence[str], given: dict[str, str]) -> dict[str, str]:
    """The roles that a log's headers give, besides those that are `given`."""
    free = {key(header): header for header in sorted(headers, reverse=True) if header not in given}
    wanted = (role for role in _NAMES if role not in given.values())
    found = {role: next((free[name] for name in _NAMES[role] if name in free), None) for role in wanted}
    return {header: role for role, header in found.items() if header}


def matches(headers: Sequence[str], given: dict[str, str]) -> bool:
    """Beside ranks alone, `clicks` may be a document's popularity, and `clicked` beside grades a feature."""
    if {"search_id", *_ACTIONS}.intersection(given.values()):
        return True
    named = {role: header for header, role in roles_by_name(headers, given).items()}
    if "clicked" not in named or "search_id" in named:
        return "clicked" in named
    is_graded = "grade" in given.values() or any(key(header) in NAMES["grade"] for header in headers)
    return key(named["clicked"]) in _CLICKED and "position" in named and not is_graded


def check_no_grades(roles: dict[str, str]) -> None:
    for name, role in roles.items():
        if role == "grade" and _ABOUT_CLICKS.search(key(name)):
            raise BadFile(
                "Clicks cannot be grades. People click what is shown first, so held-out reports would "
                "reward the order that was logged. A click log is corrected for that.",
                column=name,
                remedies=[Remedy("Read the file as a click log", {"columns": {name: "clicked"}})],
            )


def check_columns(table: Table, roles: dict[str, str], free: Sequence[str], mapping: Mapping) -> None:
    if table.kind == "clicks":
        if roles != table.roles:
            raise BadFile("This log is read by the rules of its format, so its columns take no other roles.")
        return
    header = {role: name for name, role in roles.items()}
    given = header.keys() | ({"query"} if mapping.query or "query_id" in header else set())
    no_log = [
        Remedy(f"It is no click log: ignore {quote(name)}", {"columns": {name: "ignore"}})
        for name, role in roles.items()
        if role == "clicked"
    ]
    for role in ("search_id", "query", "doc_id", "position", "clicked"):
        if role not in given:
            ids = [name for name in [*free, header.get("query_id", "")] if ID.search(name)]
            remedies = [
                Remedy(f"Take {quote(name)} as: {ROLES[role]}", {"columns": {name: role}})
                for name in (ids[:5] if role.endswith("_id") else ())
            ]
            remedies.append(Remedy("Say which column it is", {"columns": {"HEADER": role}}, template=True))
            cause = f"This looks like a click log, and no column is known to be its {role}."
            needs = "A log has search_id, query or query_id, doc_id, position and clicked."
            raise BadFile(f"{cause} {needs}", remedies=remedies + no_log)
    if grades := [name for name in [*free, header.get("grade", "")] if key(name) in NAMES["grade"]]:
        ignoring = Remedy(f"Ignore {listed(grades)}", {"columns": dict.fromkeys(grades, "ignore")})
        cause = f"A click log brings no grades, so {listed(grades)} would be lost."
        raise BadFile(cause, remedies=[ignoring, *no_log])


class LogRows:
    """Reads one table's rows as `CLICKS`. `ids` reads a column of ids as that table writes them."""

    def __init__(self, mapping: Mapping, ids: ReadColumn) -> None:
        self._mapping, self._ids = mapping, ids
        self._words = _WORDS | {fold(value): meaning for value, meaning in mapping.values.items()}
        self._results = self._passed_over = 0

    def read(self, frame: pl.DataFrame, header: dict[str, str]) -> pl.DataFrame:
        readers = {"search_id": _search_ids, "query_id": self._ids, "query": _queries}
        found = {role: _by_value(frame, header[role], readers[role]) for role in readers if role in header}
        found["doc_id"] = self._ids(frame, header["doc_id"])
        if "action" in header:
            # A format's own reader has checked these.
            found |= {role: frame[header[role]] for role in ("position", "ordinal", "action")}
        else:
            found["position"] = _positions(frame, header["position"], found["doc_id"])
            found["action"] = self._actions(frame, header)
        rows = conform(pl.DataFrame(found), CLICKS)
        return rows.with_columns(
            query_id=self._mapping.query_prefix + pl.col("query_id"),
            query=pl.col("query").fill_null(pl.lit(self._mapping.query or None, pl.String)),
        )

    def finish(self) -> None:
        if self._results >= _FEWEST_FOR_ALL_CLICKED and not self._passed_over:
            raise BadFile(
                "Every row of this log is a click. It must also list the results that were shown and not "
                "clicked, since a click says little without them."
            )

    def _actions(self, frame: pl.DataFrame, header: dict[str, str]) -> pl.Series:
        done = [
            _by_value(frame, header[role], self._is_done) * int(_ACTIONS[role])
            for role in _ACTIONS
            if role in header
        ]
        actions = pl.select(pl.max_horizontal(done)).to_series()
        self._results += len(actions)
        self._passed_over += int((actions == 0).sum())
        return actions

    def _is_done(self, frame: pl.DataFrame, column: str) -> pl.Series:
        """A count of several is one, and an empty cell is none."""
        written = cells.text(frame[column])
        counts = {word: self._count(word) for word in written.drop_nulls().unique()}
        unclear = written.is_in([word for word, count in counts.items() if count is None])
        remedy = Remedy("Say whether it means 1 or 0", {"values": {"VALUE": "1"}}, template=True)
        cells.refuse(frame, column, unclear, "{} is neither yes nor no. Write 1 or 0.", [remedy])
        return written.is_in([word for word, count in counts.items() if count]).fill_null(False).cast(pl.Int8)

    def _count(self, word: str) -> int | None:
        word = self._words.get(fold(word), word)
        whole = re.fullmatch(r"([0-9]{1,9})(?:[.,]0+)?", word)
        return int(whole[1]) if whole else 0 if word.lower() in cells.MISSING else None


def _by_value(frame: pl.DataFrame, column: str, read: ReadColumn) -> pl.Series:
    """Reads each distinct cell once, since a log repeats most of them."""
    if frame[column].dtype != pl.String:
        return read(frame, column)
    firsts = frame.select(LINE, column).filter(frame[column].is_first_distinct())
    values = read(firsts, column)
    return frame[column].replace_strict(firsts[column], values, return_dtype=values.dtype)


def _search_ids(frame: pl.DataFrame, column: str) -> pl.Series:
    searches = cells.ids(frame, column, limits.QUERY_CHARACTERS)
    cells.refuse(frame, column, searches.is_null(), "The search id is empty.")
    # A data frame may write 12 as 12.0, and two files must agree on a search's id.
    return searches.str.replace(r"^(\d+)\.0$", "$1")


def _queries(frame: pl.DataFrame, column: str) -> pl.Series:
    return cells.short_text(frame, column, limits.QUERY_CHARACTERS)


def _whole_numbers(frame: pl.DataFrame, column: str) -> pl.Series:
    numbers = cells.text(frame[column]).str.replace(",00?$", "").cast(pl.Float64, strict=False)
    return numbers.set(numbers % 1 != 0, None).cast(pl.Int32, strict=False)


def _positions(frame: pl.DataFrame, column: str, doc_ids: pl.Series) -> pl.Series:
    """A row with no document is a search that found nothing."""
    places = _by_value(frame, column, _whole_numbers)
    is_bad = doc_ids.is_not_null() & (places.fill_null(0) < 1)
    cells.refuse(frame, column, is_bad, "{} is no position. The first result has 1, the next 2, and so on.")
    return places
