"""What a sheet's first rows say: how cells are separated, and which row is the header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from . import headers, limits
from .mapping import NO_HEADER, ROLES, SEPARATORS, Mapping
from .problems import BadFile, Remedy, listed

Rows = list[list[str]]
NUMBERED = re.compile(r"column \d+")
REPEATED = re.compile(r"(.*) \(again \d+\)")
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*([eE][-+]?\d+)?\s*")
# How files with no header are commonly laid out. Of two documents, the better comes first.
_LAYOUTS = [
    *(("doc_id", "field"), ("query_id", "query"), ("query",)),
    *(("query", "left_text", "right_text"), ("query_id", "left", "right")),
    *(("query_id", "doc_id", "rank"), ("query_id", "doc_id", "grade"), ("query", "doc_id", "grade")),
    *(("query_id", "doc_id", "rank", "feature"), ("query_id", "doc_id", "query", "field")),
]


def needed(mapping: Mapping) -> int:
    return 30 + (mapping.header_row or 0)


def split(lines: list[str], separator: str) -> Rows:
    rows = (csv.reader([line], delimiter=separator, skipinitialspace=True) for line in lines if line)
    return [next(row, [])[: limits.COLUMNS + 1] for row in rows]


def separator(lines: list[str], mapping: Mapping) -> str:
    """The one that gives the most known headers, and then the most rows of one width."""

    def fitness(mark: str) -> tuple[int, int]:
        rows = [row for row in split(lines, mark) if len(row) > 1]
        width, even = max(Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(0, 0))
        known = max((headers.recognised(row, mapping) for row in rows if len(row) == width), default=0)
        return known, even

    if mapping.separator:
        return SEPARATORS[mapping.separator]
    best = max("\t;|,", key=fitness)
    words = [line.split() for line in lines if line.strip()]
    is_spaced = len(set(map(len, words))) == 1 and len(words[0]) > 2 and _NUMBER.fullmatch(words[-1][-1])
    return " " if is_spaced and not any(fitness(best)) else best


def find_header(rows: Rows, mapping: Mapping) -> tuple[int, BadFile | None]:
    """The header's row, counted from 1, and a refusal if taking it could lose a row of data."""
    if mapping.header_row is not None:
        if mapping.header_row > len(rows):
            return NO_HEADER, BadFile(f"There is no row {mapping.header_row} to be the header.")
        return mapping.header_row, None
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(filter(None, widths[::-1])).most_common(1)[0][0] if any(widths) else 0
    # A column of row numbers often has no name.
    is_full = [
        width + (not "".join(row[:1]).strip()) >= usual and width
        for row, width in zip(rows, widths, strict=True)
    ]
    scores = [headers.recognised(row, mapping) for row in rows]
    first_full = next((index for index, full in enumerate(is_full) if full), 0)
    named = (index for index, score in enumerate(scores) if score >= 2 or (score and index == first_full))
    index = next(named, first_full)
    above = next((row for row in range(index) if widths[row] >= max(widths[index], 2)), None)
    this_one = Remedy(f"Row {index + 1} is the header", {"header_row": index + 1})
    if above is not None:
        cause = (
            f"Row {index + 1} looks like the header, but the rows above it look like data, and would be lost."
        )
        other = Remedy(f"Row {above + 1} is the header", {"header_row": above + 1})
        return index + 1, BadFile(cause, remedies=[this_one, other, *without_header(rows[above])])
    if _looks_like_data(rows[index], rows[index + 1 :]):
        cause = f"Row {index + 1} may be data rather than a header: {listed(rows[index], 4)}."
        return index + 1, BadFile(cause, remedies=[*without_header(rows[index]), this_one])
    return index + 1, None


def _looks_like_data(row: list[str], below: Rows) -> bool:
    known = headers.recognised(row, Mapping())
    if known < 2 and any(map(_NUMBER.fullmatch, row)):
        return True
    recurs = any(cell and cell == other for rest in below for cell, other in zip(row, rest, strict=False))
    return not known and (recurs or 2 * sum(len(cell.split()) > 3 for cell in row) >= len(row))


def without_header(row: list[str]) -> list[Remedy]:
    remedies = []
    for layout in _LAYOUTS:
        if len(layout) == len(row) and all(map(_could_be, row, layout)):
            said = {"header_row": NO_HEADER, "columns": dict(zip(number_columns([row]), layout, strict=True))}
            label = "; ".join("text" if role == "field" else ROLES[role] for role in layout)
            if layout[-1].startswith("right"):
                said["winner"], label = "left", f"{label}. Left always wins"
            remedies.append(Remedy(f"There is no header, and the columns are: {label}", said))
    if len(row) == 4 and all(map(_could_be, row, ("query_id", "rank", "doc_id", "grade"))):
        remedies.append(
            Remedy("It is TREC qrels: query id; subtopic; document id; grade", {"format": "qrels"})
        )
    return [*remedies, Remedy("There is no header: number the columns", {"header_row": NO_HEADER})]


def _could_be(cell: str, role: str) -> bool:
    if role in ("query_id", "doc_id", "left", "right"):
        return len(cell.split()) == 1
    return bool(_NUMBER.fullmatch(cell)) == (role in ("rank", "grade", "feature"))


def number_columns(rows: Rows) -> list[str]:
    return [f"column {number + 1}" for number in range(max(map(len, rows), default=0))]


def name_columns(cells: Sequence[str], line: int) -> list[str]:
    """A header row as distinct column names."""
    if len(cells) > limits.COLUMNS:
        raise headers.too_many_columns(line)
    if any("\0" in cell for cell in cells):
        raise BadFile("A header holds a NUL character.", line=line)
    names: dict[str, None] = {}
    for index, cell in enumerate(cells):
        name = headers.column_name(cell, index)
        while name in names:
            name += f" (again {index + 1})"
        names[name] = None
    return list(names)
