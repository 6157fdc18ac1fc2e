"""Weak evidence: what something other than people says about the order of candidates."""

from dataclasses import dataclass, replace

import numpy as np

from rankmath.pairs import Pairs


@dataclass(frozen=True)
class Preferences:
    """Soft pairs from a source such as a model judge or a click log.

    `kind` is a word for the sort of source. `grades` has an entry for each row, NaN where there is none.
    """

    name: str
    kind: str
    pairs: Pairs
    grades: np.ndarray

    def within(self, rows: np.ndarray) -> "Preferences":
        return replace(
            self, pairs=self.pairs.within(rows, len(self.grades)).sorted(), grades=self.grades[rows]
        )


@dataclass(frozen=True)
class CurrentRanking:
    """The ranking that users get today: a score for each row, highest first, and NaN where it omits one."""

    name: str
    scores: np.ndarray

    def within(self, rows: np.ndarray) -> "CurrentRanking":
        return replace(self, scores=self.scores[rows])
