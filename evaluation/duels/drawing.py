"""Freezing two rankings into the pairs that their duel asks."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from annotations.index import CandidateIndex, load_index
from annotations.models import Query, Ranking
from annotations.shaping import shaped_queries
from evaluation.held_out.scoring import scores_of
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


def draw(duel: Duel, ranking: Ranking, against: Ranking) -> None:
    """Fills in the duel's pairs, and does not save it."""
    gaps, candidate_pks, sizes, query_pks, lots, twin_keys = [], [], [], [], [], []
    for index in _fair_queries(duel, [ranking, against]):
        scores = scores_of(ranking, index), scores_of(against, index)
        own_gaps = attention_gaps(*scores, index.offsets, duel.depth)
        _count_queries(duel, index, scores, own_gaps)
        gaps += own_gaps[own_gaps != 0].tolist()
        candidate_pks += index.candidate_pks[own_gaps != 0].tolist()
        sizes += np.diff(groups.take_rows(index.offsets, own_gaps != 0)).tolist()
        query_pks += index.query_pks.tolist()
        lots += map(_digest, index.query_ids)
        twin_keys += index.twin_keys
        if duel.disputed_queries >= MOST_QUERIES:
            break

    # Asked the other way round, a duel draws the same pairs, and so reuses their answers.
    side = 1 if ranking.name < against.name else -1
    shares = np.frombuffer(b"".join(lots), "<u4").reshape(-1, 4)[:, :3] / 2**32
    pairs = draw_disputed_pairs(side * np.array(gaps), groups.offsets_of(sizes), shares)
    rows = np.column_stack([pairs.first, pairs.second][::side])
    twin_groups = np.unique(np.array(twin_keys, str)[pairs.query], return_inverse=True)[1]
    duel.candidate_ids = np.array(candidate_pks, "<i8")[rows].tobytes()
    duel.query_ids = np.array(query_pks, "<i8")[pairs.query].tobytes()
    duel.twin_groups = twin_groups.astype("<i8").tobytes()
    duel.drawn = True


def _digest(query_id: str) -> bytes:
    """A query's lots. They are the same in every duel, so that similar duels ask many of the same pairs."""
    return hashlib.blake2b(query_id.encode(), digest_size=16).digest()


def _fair_queries(duel: Duel, rankings: list[Ranking]) -> Iterator[CandidateIndex]:
    """The queries that could have shaped neither ranking, a random few thousand at a time."""
    queries = Query.objects.visible(duel.project).filter(retired=False)
    shaped = set(shaped_queries(queries, rankings).tolist())
    fair = [
        (_digest(name)[12:], pk) for pk, name in queries.values_list("pk", "query_id") if pk not in shaped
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
