"""What a model's page says about how it was made."""

from typing import Any

import numpy as np

import rankmath
from rankmath import groups
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.scorers import Linear

_IMPORTANCE_ROWS = 3000


def fit_details(fit: rankmath.Fit, data: Dataset) -> dict[str, Any]:
    return {
        "tried": fit.tried,
        "members": fit.members,
        "validation_queries": fit.validation_queries,
        "evidence": fit.evidence,
        "lead": fit.lead._asdict() if fit.lead and fit.lead.queries > 1 else None,
        "importances": _importances(fit.ranker, data),
    }


def _importances(ranker: rankmath.Ranker, data: Dataset) -> list[dict[str, Any]]:
    """How far each feature moves a candidate from its query's mean score, most first."""
    sample = data.sample(_IMPORTANCE_ROWS, seed=0, count_unjudged=True)
    parts = ranker.explain(sample.features, sample.offsets)
    sizes = np.abs(groups.centered(parts, sample.offsets)).mean(axis=0)
    shares, weights = sizes / (sizes.sum() or 1.0), _weights(ranker)
    return [
        {
            "feature": ranker.feature_names[column],
            "share": float(shares[column]),
            "weight": None if weights is None else float(weights[column]),
        }
        for column in np.argsort(-shares, kind="stable")
    ]


def _weights(ranker: rankmath.Ranker) -> np.ndarray | None:
    """Each feature's weight for one standard deviation, if all members are linear."""
    weights = np.zeros(len(ranker.feature_names))
    for member in ranker.members:
        if not isinstance(member.scorer, Linear):
            return None
        weights += member.scorer.weights[: len(weights)]
    return weights
