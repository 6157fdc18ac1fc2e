"""Storing and reading rankings."""

from itertools import pairwise

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from annotations.data.changes import Unscored, last_change, unshelve
from annotations.index import CandidateIndex
from annotations.models import Ranking, ScoreBlock
from projects.db.bulk import insert_rows
from projects.db.snapshots import in_snapshot
from projects.errors import Refusal
from projects.models import Project

BLOCKS_A_TRANSACTION = 2000


def visible_rankings(project: Project) -> QuerySet[Ranking]:
    return Ranking.objects.visible(project).filter(ready=True).order_by("pk")


def promoted_ranking(project: Project) -> Ranking | None:
    """That of the model which answers ranking requests, by the log that `training` keeps."""
    newest = project.promotions.order_by("-pk").values("model__ranking")[:1]
    return Ranking.objects.filter(pk__in=newest).first()


def load_scores(ranking: Ranking, index: CandidateIndex) -> NDArray[np.float64]:
    """A score for each row, with NaN where the ranking omits the candidate. Refuses one that is behind."""
    if ranking.scored_revision is None:
        return stored_scores(ranking, index)
    # In this order, neither a change nor a rescoring can slip in between the reads.
    state = Ranking.objects.filter(pk=ranking.pk).first() or ranking
    if state.shelved and not in_snapshot():
        unshelve(state)
    scores = stored_scores(ranking, index)
    if last_change(index.project) > (state.scored_revision or 0):
        raise Refusal(state.scoring_error, status=409) if state.scoring_error else Unscored(ranking)
    return scores


def stored_scores(ranking: Ranking, index: CandidateIndex) -> NDArray[np.float64]:
    """As they stand, however far behind."""
    blocks = index.of_queries(ScoreBlock.objects.published(index.project).filter(ranking=ranking))
    packed = sorted(blocks.values_list("pk", "candidate_ids", "scores"))
    rows = index.rows(np.frombuffer(b"".join(block[1] for block in packed), "<i8"))
    values = np.frombuffer(b"".join(block[2] for block in packed), "<f8")
    scores = np.full(len(index), np.nan)
    scores[rows[rows >= 0]] = values[rows >= 0]
    return scores


def write_scores(ranking: Ranking, index: CandidateIndex, scores: NDArray[np.floating]) -> None:
    """Adds scores in short transactions. Write to a ranking that is not `ready`, then publish it."""
    candidate_pks, values = index.candidate_pks.astype("<i8"), scores.astype("<f8")
    blocks = [
        (query, candidate_pks[start:end].tobytes(), values[start:end].tobytes())
        for query, (start, end) in zip(
            index.query_pks.tolist(), pairwise(index.offsets.tolist()), strict=True
        )
    ]
    for start in range(0, len(blocks), BLOCKS_A_TRANSACTION):
        batch = blocks[start : start + BLOCKS_A_TRANSACTION]
        insert_rows(ScoreBlock, ["query", "candidate_ids", "scores"], batch, ranking=ranking)


def publish_ranking(ranking: Ranking) -> None:
    """Makes it visible, in place of any other of its name. Call it inside a transaction."""
    Ranking.objects.filter(project=ranking.project, name=ranking.name, ready=True).update(ready=False)
    ranking.ready = True
    ranking.save(update_fields=["ready"])
    ranking.project.note_change()
