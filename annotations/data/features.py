"""Imported features, from their packed blocks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from annotations.index import CandidateIndex, Positions
from annotations.models import FeatureBlock, Field


def load_features(index: CandidateIndex, fields: Sequence[Field]) -> NDArray[np.float32]:
    """Candidates × `fields` (packed ones), with NaN where a value is missing."""
    features = np.full((len(index), len(fields)), np.nan, dtype=np.float32)
    if not fields:
        return features
    column_of = Positions(np.array([field.pk for field in fields], dtype=np.int64))
    sparse_fields = np.array([field.sparse for field in fields])
    layouts: dict[bytes, tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]] = {}

    blocks = index.of_queries(FeatureBlock.objects.published(index.project)).order_by("query", "pk")
    for sparse, candidate_ids, field_ids, packed in blocks.values_list(
        "sparse", "candidate_ids", "field_ids", "values"
    ).iterator(500):
        if (layout := bytes(field_ids)) not in layouts:
            columns = column_of(np.frombuffer(layout, "<i8"))
            omitted = np.setdiff1d(np.flatnonzero(sparse_fields), columns)
            layouts[layout] = np.flatnonzero(columns >= 0), columns[columns >= 0], omitted
        taken, columns, omitted = layouts[layout]
        rows = index.rows(np.frombuffer(candidate_ids, "<i8"))
        values = np.frombuffer(packed, "<f4").reshape(len(rows), -1)[rows >= 0]
        rows = rows[rows >= 0]
        if len(columns) == len(fields):
            # Whole rows are copied several times as fast as cells.
            features[rows] = values.take(taken[columns.argsort()], axis=1)
            continue
        features[rows[:, None], columns] = values[:, taken]
        if sparse and len(omitted):
            features[rows[:, None], omitted] = np.nan_to_num(features[rows[:, None], omitted])
    return features
