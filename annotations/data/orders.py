"""The order that came with the data, which owes nothing to judgments or models."""

import numpy as np

from annotations.data.rankings import load_scores, visible_rankings
from annotations.index import CandidateIndex
from annotations.models import Ranking
from rankmath.ties import mean_ranks

MOST_RANKINGS = 10


def imported_places(index: CandidateIndex) -> np.ndarray:
    """Each row's best place in any imported ranking, from 1. With none, a query's rows share one place."""
    rankings = visible_rankings(index.project).filter(kind=Ranking.Kind.IMPORTED)[:MOST_RANKINGS]
    orders = [load_scores(ranking, index) for ranking in rankings] or [np.zeros(len(index))]
    return np.min([mean_ranks(scores, index.offsets) for scores in orders], axis=0)
