"""Fair baselines from features alone: the best single ones, and reciprocal-rank fusion."""

from typing import NamedTuple

import numpy as np

from rankmath.metrics import measures
from rankmath.ties import mean_ranks


class FeatureMerit(NamedTuple):
    column: int
    direction: int  # 1 if higher is better, else -1
    ndcg: float


def reciprocal_rank_fusion(scores: np.ndarray, offsets: np.ndarray, c: float = 60) -> np.ndarray:
    """Sum `1 / (c + rank)` over the columns of `scores` (Cormack et al., 2009). A NaN score adds nothing."""
    terms = [np.where(np.isnan(column), 0, 1 / (c + mean_ranks(column, offsets))) for column in scores.T]
    # Summing in sorted order keeps candidates with the same ranks exactly tied.
    return np.sort(terms, axis=0).sum(axis=0)


def best_features(
    features: np.ndarray, grades: np.ndarray, offsets: np.ndarray, k: int = 10
) -> list[FeatureMerit]:
    """Every feature in its better direction, by falling mean NDCG@k. Give it training queries only."""
    features, grades, offsets = measures.judged_only(features, grades, offsets)
    if not measures.has_order(measures.gains(grades), offsets).any():
        return []
    merits = []
    for column in range(features.shape[1]):
        values = np.ascontiguousarray(features[:, column])
        rising, falling = (
            float(np.nanmean(measures.ndcg(measures.missing_last(scores), grades, offsets, k)))
            for scores in (values, -values)
        )
        merits.append(FeatureMerit(column, 1 if rising >= falling else -1, max(rising, falling)))
    return sorted(merits, key=lambda merit: -merit.ndcg)
