"""Imported features, from their packed blocks."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from annotations.index import CandidateIndex, Positions
from annotations.models import FeatureBlock, Field

# A number as it was written, and its place among a block's values.
EXACT = np.dtype([("place", "<u4"), ("value", "<f8")])


def load_features(index: CandidateIndex, fields: Sequence[Field]) -> NDArray[np.float32]:
    """Candidates × `fields` (packed ones), with NaN where a value is missing."""
    return _load(index, fields, exact=False)


def load_exact(index: CandidateIndex, fields: Sequence[Field]) -> NDArray[np.float64]:
    """The numbers as they were written where `load_features` alters them, and else NaN."""
    return _load(index, fields, exact=True)


def written_features(index: CandidateIndex, fields: Sequence[Field]) -> list[dict[str, Any]]:
    """Each row's values by name, for people to read. A missing one is left out."""
    rounded = load_features(index, fields)
    # Through its text, since the float32 for 9.99 is 9.989999771 as a float64.
    values = np.array(orjson.loads(orjson.dumps(rounded, option=orjson.OPT_SERIALIZE_NUMPY)), np.float64)
    values = values.reshape(rounded.shape)
    if index.of_queries(FeatureBlock.objects.exclude(exact=None)).exists():
        exact = load_exact(index, fields)
        values = np.where(np.isnan(exact), values, exact)
    names = [field.name for field in fields]
    return [
        {name: as_written(value) for name, value in zip(names, row, strict=True) if not math.isnan(value)}
        for row in values.tolist()
    ]


def as_written(value: Any) -> Any:
    """A year is 2002, not 2002.0."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53 else value


def _load(index: CandidateIndex, fields: Sequence[Field], *, exact: bool) -> NDArray[Any]:
    features = np.full((len(index), len(fields)), np.nan, dtype=np.float64 if exact else np.float32)
    if not fields:
        return features
    column_of = Positions(np.array([field.pk for field in fields], dtype=np.int64))
    sparse_fields = np.array([field.sparse for field in fields])
    layouts: dict[bytes, tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]] = {}

    blocks = index.of_queries(FeatureBlock.objects.published(index.project)).order_by("query", "pk")
    stored = blocks.values_list("sparse", "candidate_ids", "field_ids", "exact" if exact else "values")
    for sparse, candidate_ids, field_ids, packed in stored.iterator(500):
        if (layout := bytes(field_ids)) not in layouts:
            columns = column_of(np.frombuffer(layout, "<i8"))
            omitted = np.setdiff1d(np.flatnonzero(sparse_fields), columns)
            layouts[layout] = np.flatnonzero(columns >= 0), columns[columns >= 0], omitted
        taken, columns, omitted = layouts[layout]
        rows = index.rows(np.frombuffer(candidate_ids, "<i8"))
        values = _spread(packed, len(rows) * len(layout) // 8) if exact else np.frombuffer(packed, "<f4")
        values = values.reshape(len(rows), -1)[rows >= 0]
        rows = rows[rows >= 0]
        if len(columns) == len(fields):
            # Whole rows are copied several times as fast as cells.
            features[rows] = values.take(taken[columns.argsort()], axis=1)
            continue
        features[rows[:, None], columns] = values[:, taken]
        if sparse and len(omitted) and not exact:
            features[rows[:, None], omitted] = np.nan_to_num(features[rows[:, None], omitted])
    return features


def _spread(packed: bytes | None, size: int) -> NDArray[np.float64]:
    records, values = np.frombuffer(packed or b"", EXACT), np.full(size, np.nan)
    values[records["place"]] = records["value"]
    return values
