"""What a sheet's first rows say: how cells are separated, and which row is the header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from statistics import mode

from . import headers, limits
from .mapping import SEPARATORS, Mapping
from .problems import BadFile

Rows = list[list[str]]
NUMBERED = re.compile(r"column \d+")
REPEATED = re.compile(r"(.*) \(again \d+\)")
NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*([eE][-+]?\d+)?\s*")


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
    is_spaced = len(set(map(len, words))) == 1 and len(words[0]) > 2 and NUMBER.fullmatch(words[-1][-1])
    return " " if is_spaced and not any(fitness(best)) else best


def filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def header_row(rows: Rows, mapping: Mapping) -> int:
    """From 1: the first row with known names, or else the first that is as wide as most."""
    if mapping.header_row is not None:
        return mapping.header_row
    usual = mode([filled(row) for row in reversed(rows) if filled(row)] or [0])
    # A column of row numbers often has no name.
    is_full = [filled(row) and filled(row) + (not row[0].strip()) >= usual for row in rows]
    scores = [headers.recognised(row, mapping) for row in rows]
    first_full = next((index for index, full in enumerate(is_full) if full), 0)
    named = (index for index, score in enumerate(scores) if score >= 2 or (score and index == first_full))
    return next(named, first_full) + 1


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
