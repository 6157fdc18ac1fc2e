"""A row's content as JSON, and ids made from it: the same whatever the format and column order."""

import hashlib

import numpy as np
import orjson
import polars as pl

from . import cells, limits
from .columns import Column
from .lookup import Keys, Lookup, keys_of, mix

_ROWS_IN_CACHE = 200


def encode(frame: pl.DataFrame, columns: list[Column], numbers: cells.Numbers) -> pl.Series:
    """Null where a row has no field. Empty cells are left out."""
    members = [_member(frame, column, numbers) for column in sorted(columns, key=lambda column: column.name)]
    if not members:
        return pl.repeat(None, len(frame), dtype=pl.String, eager=True)
    joined = pl.select(pl.concat_str(members, separator=",", ignore_nulls=True)).to_series()
    return "{" + joined.replace("", None) + "}"


def _member(frame: pl.DataFrame, column: Column, numbers: cells.Numbers) -> pl.Series:
    name, values = orjson.dumps(column.name).decode() + ":", frame[column.header]
    if column.type == "number":
        values = numbers.read(frame, column.header)
    else:
        text = cells.text(values)
        cause = f"The text is longer than the limit of {limits.FIELD_CHARACTERS:,} characters."
        cells.refuse(frame, column.header, text.str.len_chars() > limits.FIELD_CHARACTERS, cause)
        if not isinstance(values.dtype, pl.List):
            values = cells.composed(text)
    return (name + _json(values)).set(values.is_null(), None)


def _json(values: pl.Series) -> pl.Series:
    objects = values.to_frame("v").to_struct().struct.json_encode()
    return objects.str.slice(len('{"v":')).str.strip_suffix("}")


def ids_from(contents: pl.Series) -> pl.Series:
    """Ids for documents that have none."""
    digests = (content and hashlib.sha256(content.encode()).hexdigest()[:20] for content in contents)
    return pl.Series(list(digests), dtype=pl.String)


def feature_digests(names: list[str], features: np.ndarray) -> Keys:
    """A hash of each row. Zeros add nothing, so that it does not matter whether a file spells them out."""
    salts = [int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]) | 1 for name in names]
    weights, digests = np.array(salts, np.uint64), np.zeros(len(features), np.uint64)
    for start in range(0, len(features), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        bits = (np.nan_to_num(features[rows].astype(np.float32, copy=False)) + np.float32(0)).view(np.uint32)
        digests[rows] = mix(bits * weights).sum(axis=1)
    return digests


class FeatureIds:
    """Ids for candidates that have only features. A line number would carry the file's order."""

    def __init__(self) -> None:
        self._seen = Lookup()

    def of(self, owners: pl.DataFrame, names: list[str], features: np.ndarray) -> pl.Series:
        """Two rows of one owner (a query) with equal features are two candidates, with two ids."""
        digests = feature_digests(names, features)
        repeats = self._seen.tally(digests ^ keys_of(owners))
        numbers = mix(digests + (repeats + 1).astype(np.uint64))
        return pl.Series(numbers.astype(">u8").tobytes().hex(" ", 8).split())
