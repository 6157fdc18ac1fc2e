"""Win rates between systems as they would be if their answers were equally long.

P(a beats b) = σ(strength of a's system - strength of b's + taste · gap), where the gap is the logarithm of
the ratio of their lengths. Setting the gap to 0 holds length equal (Dubois et al., 2024, do much the same).
"""

import numpy as np

from rankmath.intervals import Estimate, mean_interval
from rankmath.pairs import Pairs

# Keeps the fit finite where one system always wins.
_PENALTY = 0.05


class LengthControl:
    """`pairs` name systems, numbered from 0, and not rows. `gaps` and `queries` have an entry for each."""

    def __init__(self, pairs: Pairs, gaps: np.ndarray, queries: np.ndarray) -> None:
        self._pairs, self._queries = pairs, np.unique(queries, return_inverse=True)[1]
        each = np.eye(max(pairs.a.max(initial=0), pairs.b.max(initial=0)) + 1)
        design = np.column_stack([each[pairs.a] - each[pairs.b], gaps])
        penalty, weights = _PENALTY * np.eye(design.shape[1]), np.zeros(design.shape[1])
        for _ in range(100):
            chance = _sigmoid(design @ weights)
            hessian = design.T @ (design * (pairs.weight * chance * (1 - chance))[:, None]) + penalty
            pulls = design * (pairs.weight * (pairs.target - chance))[:, None]
            step = np.linalg.solve(hessian, pulls.sum(axis=0) - penalty @ weights)
            if np.abs(step).max() < 1e-8:
                break
            weights += step / max(1, np.abs(step).max())

        level = design * (np.arange(design.shape[1]) < len(each))
        chance_if_level = _sigmoid(level @ weights)
        # Each pair's result less what it owes to length, and how that moves with the weights.
        self._results = pairs.target - chance + chance_if_level
        self._slopes = level * (chance_if_level * (1 - chance_if_level))[:, None]
        self._slopes -= design * (chance * (1 - chance))[:, None]
        by_query = np.zeros((self._queries.max(initial=-1) + 1, design.shape[1]))
        np.add.at(by_query, self._queries, pulls - pulls.mean(axis=0) if len(pairs) else pulls)
        self._shifts = np.linalg.solve(hessian, by_query.T).T

    def win_rate(self, system: int, against: int | None = None) -> Estimate:
        """Its interval is over queries, and allows for the doubt about the taste for length."""
        a, b = self._pairs.a, self._pairs.b
        side = (a == system).astype(float) - (b == system)
        met = (side != 0) if against is None else (side != 0) & ((a == against) | (b == against))
        if not met.any():
            return mean_interval(np.zeros(0))
        share, count = self._pairs.weight[met] / self._pairs.weight[met].sum(), len(self._shifts)
        results = 0.5 + side[met] * (self._results[met] - 0.5)
        rate = share @ results
        influence = np.bincount(self._queries[met], share * (results - rate), count)
        influence += self._shifts @ ((share * side[met]) @ self._slopes[met])
        found = mean_interval(rate + count * (influence - influence.mean()), (0, 1))
        if len(np.unique(self._queries[met])) < 2:
            found = found._replace(low=np.nan, high=np.nan)
        return found._replace(mean=float(np.clip(rate, 0, 1)))


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)
