"""Which queries could have shaped a ranking, and so cannot be used to judge it.

A query is remembered by its *fingerprints*: digests of its id, its group, and its text with its context.
They name no row, so they outlast withdrawals and archives, and one match is enough: a corrected file may
change a query's text, or its id, and it is still the query that was learned from.
"""

from collections.abc import Iterable

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from annotations.importing.splits import twin_key
from annotations.index import CandidateIndex
from annotations.models import Query, Ranking, ShapingQueries

Fingerprints = NDArray[np.uint64]


def could_have_shaped(index: CandidateIndex, rankings: Iterable[Ranking]) -> NDArray[np.bool_]:
    """For each query: whether it, or a twin, was a training query when one of the rankings was made here."""
    return np.isin(index.query_pks, shaped_queries(index.queries, rankings))


def shaped_queries(queries: QuerySet[Query], rankings: Iterable[Ranking]) -> NDArray[np.int64]:
    """The primary keys of those that could have shaped one of the rankings."""
    records = ShapingQueries.objects.filter(ranking__in=[ranking.pk for ranking in rankings])
    known = np.frombuffer(b"".join(records.values_list("fingerprints", flat=True)), "<u8")
    if not len(known):
        return np.zeros(0, np.int64)
    pks, fingerprints = _fingerprints(queries)
    return pks[np.isin(fingerprints, known)]


def fingerprints_of(queries: QuerySet[Query]) -> Fingerprints:
    return np.unique(_fingerprints(queries)[1])


def fingerprints_of_keys(twin_keys: Iterable[str]) -> Fingerprints:
    """A twin key is a digest of the same kind, so its first eight bytes are a fingerprint."""
    return np.array([int(key[:16], 16) for key in twin_keys], np.uint64)


def record_shaping(ranking: Ranking, fingerprints: Fingerprints) -> None:
    ShapingQueries.objects.create(ranking=ranking, fingerprints=fingerprints.astype("<u8").tobytes())


def _fingerprints(queries: QuerySet[Query]) -> tuple[NDArray[np.int64], Fingerprints]:
    """Every fingerprint of these queries, each with its query's primary key."""
    pks, keys = [], []
    for pk, query_id, text, context, group in queries.values_list(
        "pk", "query_id", "text", "context", "group"
    ):
        own = [twin_key(query_id, "", "", "")]
        if text:
            own.append(twin_key(query_id, text, context, ""))
        if group:
            own.append(twin_key(query_id, "", "", group))
        pks += [pk] * len(own)
        keys += own
    return np.array(pks, np.int64), fingerprints_of_keys(keys)
