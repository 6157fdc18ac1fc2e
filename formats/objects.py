"""Python objects, from JSON, a workbook or Parquet, as frames of cells."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import orjson
import polars as pl

from . import headers, limits
from .mapping import plain
from .problems import BadFile, quote
from .records import LINE, rows_a_batch

FEATURES, FIELDS = "features.", "fields."
# Objects whose members are all features, or all a document's fields.
_PREFIXES = {"features": FEATURES, **dict.fromkeys(["fields", "documentfields", "document", "doc"], FIELDS)}
_NONE = type(None)
_NESTED = (dict, list)
_BATCH_CHARACTERS = 8 * 2**20


def frames(rows: Iterable[tuple[int, int, Any]]) -> Iterator[pl.DataFrame]:
    """Frames from (line, size in characters, object) rows."""
    lines: list[int] = []
    batch: list[dict[str, Any]] = []
    names: set[str] = set()
    characters = width = 0
    room = rows_a_batch(width)
    for line, size, row in rows:
        if not isinstance(row, dict):
            raise BadFile(f"Each row must be an object of named values, and this is {quote(row)}.", line=line)
        lines.append(line)
        batch.append(row)
        names.update(row)
        characters += size
        features = row.get("features")
        if (cells := len(names) + (len(features) if isinstance(features, _NESTED) else 0)) > width:
            width, room = cells, rows_a_batch(cells)
        if len(batch) >= room or characters > _BATCH_CHARACTERS:
            yield frame(lines, batch)
            lines, batch, characters = [], [], 0
    if batch:
        yield frame(lines, batch)


def frame(lines: Sequence[int], rows: Sequence[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame([*_columns("", rows, lines, 1), pl.Series(LINE, lines, pl.Int64)])


def _columns(
    prefix: str, rows: Sequence[dict[str, Any]], lines: Sequence[int], depth: int
) -> list[pl.Series]:
    if depth > limits.NESTING:
        raise too_deep(next(line for line, row in zip(lines, rows, strict=True) if row))
    shapes = dict.fromkeys(map(tuple, rows))
    names = list(dict.fromkeys(name for shape in shapes for name in shape))
    if len(names) > limits.COLUMNS:
        raise headers.too_many_columns(lines[0])
    if len(shapes) == 1:
        in_turn = list(chain.from_iterable(map(dict.values, rows)))
        cells = (in_turn[start :: len(names)] for start in range(len(names)))
    else:
        cells = ([row.get(name) for row in rows] for name in names)
    found: dict[str, pl.Series] = {}
    for name, values in zip(names, cells, strict=True):
        if "\0" in name:
            raise BadFile("A name holds a NUL character.", line=lines[0])
        for series in columns(prefix + headers.column_name(name), values, lines, depth):
            if found.setdefault(series.name, series) is not series:
                raise BadFile(f"Two columns are named {quote(series.name)}.", line=lines[0])
        if len(found) > limits.COLUMNS:
            raise headers.too_many_columns(lines[0])
    return list(found.values())


def columns(name: str, values: Sequence[Any], lines: Sequence[int], depth: int = 1) -> list[pl.Series]:
    """One column, or several where its values are objects."""
    types = set(map(type, values)) - {_NONE}
    prefix = _PREFIXES.get(plain(name), name + ".") if depth == 1 and types - {int, float} else name + "."
    if prefix == FEATURES and types <= {dict, list, str} and _holds_features(values):
        values = [_features(value, line, name) for value, line in zip(values, lines, strict=True)]
        types = {dict}
    if types == {dict}:
        return _columns(prefix, [value or {} for value in values], lines, depth + 1)
    if types and types <= {int, float} and (series := _numbers(name, values, types)) is not None:
        return [series]
    if list in types and any(isinstance(v, list) and dict in map(type, v) for v in values):
        wrapped = (value if isinstance(value, list) or not value else [value] for value in values)
        records = [_text(value or None, line) for value, line in zip(wrapped, lines, strict=True)]
        return [pl.Series(name, records, pl.String).cast(pl.Binary)]
    if list in types and types <= {list, str}:
        lists = [_list(value, line) for value, line in zip(values, lines, strict=True)]
        return [pl.Series(name, lists, pl.List(pl.String))]
    if types - {str}:
        values = [_text(value, line) for value, line in zip(values, lines, strict=True)]
    return [pl.Series(name, values, pl.String)]


def as_texts(records: pl.Series) -> pl.Series:
    """Nested records as lists of text, for a column that is read as it is."""
    lists = [cell and _list(json.loads(cell), 0) for cell in records]
    return pl.Series(records.name, lists, pl.List(pl.String))


def _numbers(name: str, values: Sequence[Any], types: set[type]) -> pl.Series | None:
    try:
        return pl.Series(name, values, pl.Int64 if types == {int} else pl.Float64)
    except (TypeError, OverflowError):
        return None


def _holds_features(values: Sequence[Any]) -> bool:
    """A shop's `features` may be words about a product."""
    first = next((value for value in values if value), None)
    if isinstance(first, str):
        return first.lstrip()[:1] == "{" or (first.lstrip("[ -")[:1].isdigit() and first.lstrip()[:1] == "[")
    return isinstance(first, dict) or (isinstance(first, list) and not isinstance(first[0], str))


def _features(value: Any, line: int, column: str) -> dict[str, Any]:
    if value and isinstance(value, str):
        value = parse_json(value, line, column)
    if isinstance(value, list):
        return {f"f{index}": number for index, number in enumerate(value[: limits.COLUMNS + 1], 1)}
    if value and not isinstance(value, dict):
        raise BadFile("Features must be an object or a list of numbers.", line=line, column=column)
    return value or {}


def _list(value: Any, line: int) -> list[str] | None:
    items = value if isinstance(value, list) else [value]
    # A conversation is a list of messages.
    items = [item.get("content", item) if isinstance(item, dict) else item for item in items]
    return [text for item in items if (text := _text(item, line))] or None


def _text(value: Any, line: int) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if not isinstance(value, dict | list):
        return str(value)
    _check_depth(value, line)
    return json.dumps(value, default=str, ensure_ascii=False)  # orjson stops at 64-bit integers.


def _check_depth(value: Any, line: int) -> None:
    level = [value]
    for _ in range(limits.NESTING):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    if level:
        raise too_deep(line)


def parse_json(source: str, line: int, column: str | None = None) -> Any:
    try:
        return orjson.loads(source)
    except orjson.JSONDecodeError as error:
        # The text is not quoted: errors are stored, and a log's line may hold a visitor's address.
        cause = f"This is not valid JSON: {error.msg}, at character {error.pos + 1}."
        raise BadFile(cause, line=line, column=column) from None


def too_deep(line: int) -> BadFile:
    return BadFile(f"Values are nested more deeply than the limit of {limits.NESTING} levels.", line=line)


def members(parent: dict[str, Any], name: str, line: int) -> list[dict[str, Any]]:
    """A member that is a list of objects, or absent."""
    value = parent.get(name) or []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise BadFile("This must be a list of objects.", line=line, column=name)
    return value


def member(parent: dict[str, Any], name: str, line: int) -> dict[str, Any]:
    """A member that is an object, or absent."""
    value = parent.get(name) or {}
    if not isinstance(value, dict):
        raise BadFile("This must be an object.", line=line, column=name)
    return value
