"""How many fewer judgments one learning curve takes than another."""

from collections.abc import Sequence

import numpy as np


def judgments_needed(budgets: Sequence[int], curve: np.ndarray, level: float) -> float:
    """Where `curve` first reaches `level`, interpolated in log budget, and never outside the budgets."""
    reached = np.flatnonzero(curve >= level)
    if not len(reached) or not reached[0]:
        return budgets[0 if len(reached) else -1]
    step = slice(reached[0] - 1, reached[0] + 1)
    return float(np.exp(np.interp(level, curve[step], np.log(budgets[step]))))


def savings(budgets: Sequence[int], curve: np.ndarray, baseline: np.ndarray, at: Sequence[int]) -> np.ndarray:
    """Each of the budgets `at`, over the judgments that `curve` needs to reach `baseline`'s level there."""
    levels = np.interp(np.log(at), np.log(budgets), baseline)
    return np.array(at) / [judgments_needed(budgets, curve, level) for level in levels]
