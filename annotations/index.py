"""A project's candidates as rows sorted by query: the layout that all arrays share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self, TypeVar

import numpy as np
from django.db.models import F, QuerySet
from numpy.typing import ArrayLike, NDArray

from annotations.models import Candidate, Query
from projects.db.bulk import among, read_numbers
from projects.models import Project

Rows = TypeVar("Rows", bound=QuerySet[Any, Any])


class Positions:
    """Finds where ids stand in an array of distinct ids."""

    def __init__(self, ids: NDArray[np.int64]) -> None:
        ids, self._table = np.asarray(ids, np.int64), None
        # Ids that lie close together, as an import's do, are looked up directly, between two ends of -1.
        if len(ids) and (span := int(ids.max()) - int(ids.min())) < 4 * len(ids):
            self._before_first, self._table = ids.min() - 1, np.full(span + 3, -1)
            self._table[ids - self._before_first] = np.arange(len(ids))
            return
        order = np.argsort(ids)
        self._sorted = np.append(ids[order], np.iinfo(np.int64).max)
        self._order = np.append(order, -1)

    def __call__(self, ids: ArrayLike) -> NDArray[np.int64]:
        """Each id's position, or -1 where it is absent or NaN."""
        wanted = np.asarray(ids)
        if wanted.dtype != np.int64:
            wanted = np.nan_to_num(wanted, nan=-1).astype(np.int64)
        if self._table is not None:
            return np.asarray(self._table.take(wanted - self._before_first, mode="clip"))
        found = np.searchsorted(self._sorted, wanted)
        return np.where(self._sorted[found] == wanted, self._order[found], -1)


@dataclass(frozen=True)
class CandidateIndex:
    """Visible, unretired queries that have candidates, ordered by their ids and never by a file's rows."""

    project: Project
    queries: QuerySet[Query]
    query_pks: NDArray[np.int64]
    query_ids: list[str]
    held_out: NDArray[np.bool_]
    twin_keys: list[str]
    offsets: NDArray[np.int64]
    candidate_pks: NDArray[np.int64]
    # Whether it has all of its queries' candidates.
    whole: bool = True
    # Whether it has all of its project's queries.
    of_all_queries: bool = False

    def __len__(self) -> int:
        return len(self.candidate_pks)

    @cached_property
    def rows(self) -> Positions:
        """From candidates' primary keys to rows."""
        return Positions(self.candidate_pks)

    @cached_property
    def query_of_row(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.query_pks)), np.diff(self.offsets))

    @cached_property
    def twin_groups(self) -> NDArray[np.int64]:
        """A number for each query that its twins share, to keep them in one fold."""
        return np.unique(np.array(self.twin_keys, dtype=str), return_inverse=True)[1]

    @cached_property
    def leaked(self) -> NDArray[np.bool_]:
        """Held-out queries that have a twin in training."""
        training = Query.objects.visible(self.project).filter(split=Query.Split.TRAIN)
        keys = set(training.values_list("twin_key", flat=True))
        return self.held_out & np.array([key in keys for key in self.twin_keys], dtype=bool)

    @cached_property
    def doc_ids(self) -> list[str]:
        return self.candidate_values("doc_id")

    def candidate_values(self, name: str) -> list[Any]:
        """One field of `Candidate` for each row."""
        values = dict(self.candidates().values_list("pk", name).iterator(50_000))
        return [values[pk] for pk in self.candidate_pks.tolist()]

    def candidates(self) -> QuerySet[Candidate]:
        """Every row's candidate, and perhaps others that are retired or hidden."""
        if self.whole:
            return self.of_queries(Candidate.objects.all())
        return Candidate.objects.filter(pk__in=among(self.candidate_pks.tolist()))

    def only(self, rows: NDArray[np.int64]) -> Self:
        """These rows, which must be in order. A query may be left with none."""
        offsets = np.searchsorted(rows, self.offsets)
        return replace(self, offsets=offsets, candidate_pks=self.candidate_pks[rows], whole=False)

    def of_queries(self, rows: Rows) -> Rows:
        """Narrows rows that have a `query` to this index's queries."""
        return rows.filter(query__in=self.queries.values("pk"))


def load_index(
    project: Project, split: str | None = None, query_pks: Iterable[int] | None = None
) -> CandidateIndex:
    queries: QuerySet[Any] = Query.objects.published(project).filter(retired=False)
    if split:
        queries = queries.filter(split=split)
    if query_pks is None:
        queries = queries.filter(project=project)
    else:
        # Without the `+ 0`, SQLite walks through all the project's queries, in every statement about these.
        queries = queries.alias(owner=F("project") + 0).filter(owner=project.pk, pk__in=among(query_pks))
    listed = sorted(queries.values_list("query_id", "pk", "split", "twin_key"))
    pks = np.array([query[1] for query in listed], dtype=np.int64)

    candidates = Candidate.objects.published(project).filter(query__in=queries.values("pk"), retired=False)
    candidate_pks, owners = read_numbers(candidates.order_by("query", "doc_id"), "pk", "query")
    positions = Positions(pks)(owners)
    # An import may have been published between the two reads.
    order = np.argsort(positions, kind="stable")[np.count_nonzero(positions < 0) :]
    sizes = np.bincount(positions[order], minlength=len(listed))
    listed = list(compress(listed, sizes.tolist()))
    return CandidateIndex(
        project=project,
        queries=queries,
        query_pks=pks[sizes > 0],
        query_ids=[query[0] for query in listed],
        held_out=np.array([query[2] == Query.Split.TEST for query in listed], dtype=bool),
        twin_keys=[query[3] for query in listed],
        offsets=np.concatenate([[0], np.cumsum(sizes[sizes > 0])]).astype(np.int64),
        candidate_pks=candidate_pks[order].astype(np.int64),
        of_all_queries=not split and query_pks is None,
    )
