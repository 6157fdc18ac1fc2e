"""Freezing two rankings into the pairs that their duel asks."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from annotations.index import CandidateIndex, load_index
from annotations.models import Query, Ranking
from annotations.shaping import shaped_queries
from evaluation.held_out.scoring import failed_queries, scores_of
from evaluation.models import Duel
from projects.db.bulk import chunks
from rankmath import groups
from rankmath.duels.disputed_pairs import MOST_QUERIES, attention_gaps, draw_disputed_pairs

QUERIES_A_READ = 2500


@dataclass(frozen=True)
class DrawnPairs:
    """In the order of asking. `candidates` holds `ranking`'s and then `against`'s, by primary key."""

    candidates: NDArray[np.int64]
    queries: NDArray[np.int64]
    twin_groups: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.queries)

    def __getitem__(self, chosen: Any) -> "DrawnPairs":
        return DrawnPairs(self.candidates[chosen], self.queries[chosen], self.twin_groups[chosen])

    @classmethod
    def of(cls, duel: Duel) -> Self:
        packed = (duel.candidate_ids, duel.query_ids, duel.twin_groups)
        candidates, queries, twin_groups = (np.frombuffer(column, "<i8") for column in packed)
        return cls(candidates.reshape(-1, 2), queries, twin_groups)


class _Disputes(NamedTuple):
    """Some queries, and those of their candidates whose gap is not 0."""

    gaps: np.ndarray
    candidate_pks: np.ndarray
    sizes: np.ndarray
    query_pks: np.ndarray
    twin_keys: np.ndarray
    lots: np.ndarray


def draw(duel: Duel, ranking: Ranking, against: Ranking) -> None:
    """Fills in the duel's pairs, and does not save it."""
    duel.drawn, parts = True, []
    for index in _fair_queries(duel, [ranking, against]):
        scores = scores_of(ranking, index), scores_of(against, index)
        gaps = attention_gaps(*scores, index.offsets, duel.depth)
        _count_queries(duel, index, scores, gaps)
        parts.append(_disputes(index, gaps))
        if duel.disputed_queries >= MOST_QUERIES:
            break
    if not duel.disputed_queries:
        return
    found = _Disputes(*map(np.concatenate, zip(*parts, strict=True)))

    # Asked the other way round, a duel draws the same pairs, and so reuses their answers.
    side = 1 if ranking.name < against.name else -1
    pairs = draw_disputed_pairs(side * found.gaps, groups.offsets_of(found.sizes), found.lots)
    rows = np.column_stack([pairs.first, pairs.second][::side])
    twin_groups = np.unique(found.twin_keys[pairs.query], return_inverse=True)[1]
    duel.candidate_ids = found.candidate_pks[rows].astype("<i8").tobytes()
    duel.query_ids = found.query_pks[pairs.query].astype("<i8").tobytes()
    duel.twin_groups = twin_groups.astype("<i8").tobytes()


def _disputes(index: CandidateIndex, gaps: np.ndarray) -> _Disputes:
    disputed = gaps != 0
    digests = np.frombuffer(b"".join(map(_digest, index.query_ids)), "<u4").reshape(-1, 4)
    return _Disputes(
        gaps=gaps[disputed],
        candidate_pks=index.candidate_pks[disputed],
        sizes=np.diff(groups.take_rows(index.offsets, disputed)),
        query_pks=index.query_pks,
        twin_keys=np.array(index.twin_keys, str),
        lots=digests[:, :3] / 2**32,
    )


def _digest(query_id: str) -> bytes:
    """A query's four lots. They are the same in every duel, so similar duels ask many of the same pairs."""
    return hashlib.blake2b(query_id.encode(), digest_size=16).digest()


def _fair_queries(duel: Duel, rankings: list[Ranking]) -> Iterator[CandidateIndex]:
    """The queries that shaped neither ranking and failed in neither, a random few thousand at a time."""
    queries = Query.objects.visible(duel.project).filter(retired=False)
    barred = {*shaped_queries(queries, rankings).tolist(), *failed_queries(rankings)}
    fair = [
        (_digest(name)[12:], pk) for pk, name in queries.values_list("pk", "query_id") if pk not in barred
    ]
    for some in chunks(sorted(fair), QUERIES_A_READ):
        yield load_index(duel.project, query_pks=[pk for _, pk in some])


def _count_queries(
    duel: Duel, index: CandidateIndex, scores: tuple[np.ndarray, ...], gaps: np.ndarray
) -> None:
    own, other = (np.minimum(groups.sums(~np.isnan(one), index.offsets), duel.depth) for one in scores)
    duel.compared_queries += int(np.count_nonzero(own + other))
    duel.disputed_queries += int(np.count_nonzero(groups.sums(gaps != 0, index.offsets)))
    duel.ranking_shorter += int(np.count_nonzero(own < other))
    duel.against_shorter += int(np.count_nonzero(other < own))
