"""Who answers the right way round, decided before anyone's fidelity is.

Answers show who agrees with whom, and look the same if everyone is reversed. So annotators are first split
into two camps that contradict each other. Gold, the camps' sizes and a hint then say which camp is right.
"""

from typing import NamedTuple

import numpy as np

from rankmath.annotators.readings import Readings

# In standard errors: agreement that is more than chance, and agreement that counts in full.
BEYOND_CHANCE, BORNE_OUT = 3.0, 5.0
# Log odds that a camp is the right one: for each member, for a hint that follows it, and to be believed.
ODDS_A_MEMBER, ODDS_A_HINT, ODDS_NEEDED = 3.0, 2.0, 1.5
_MOST_MOVES = 40


class Directions(NamedTuple):
    sign: np.ndarray  # 1, or -1 if reversed; one more at the end stands for answers that name nobody
    # Nothing says who is right: nobody is borne out, or two camps are equally likely.
    undecided: bool


class _Opinions:
    """All that one source says of one candidate, for comparing with what the others say of it."""

    def __init__(self, readings: Readings) -> None:
        sides, self.people = readings.sides, readings.annotators + 1
        self.who, self.row = np.empty((2, sides.source.max() + 1), np.int64)
        self.who[sides.source], self.row[sides.source] = readings.who[sides.answer], sides.row
        total = np.bincount(sides.source, sides.load * readings.typical[sides.answer])
        self.value = total / np.sqrt(np.bincount(sides.source))
        self.error = np.sqrt(self._times_others(self.value**2).clip(1e-9))

    def _times_others(self, values: np.ndarray) -> np.ndarray:
        others = np.bincount(self.row, values)[self.row] - values
        return np.bincount(self.who, values * others, self.people)

    def agreement(self, sign: np.ndarray) -> np.ndarray:
        """Each annotator's with everyone else, in standard errors, once the reversed are turned round."""
        return self._times_others(sign[self.who] * self.value) / self.error


def find_directions(readings: Readings, hint: np.ndarray | None) -> Directions:
    opinions = _Opinions(readings)
    sign = _camps(opinions)
    agreement, read = opinions.agreement(sign), sign[readings.who] * readings.typical
    hinted = 0 if hint is None else _clear_sign(read * readings.of(hint))
    if (sign > 0).all():
        # Each agreement is counted by both of its parties.
        together = agreement @ opinions.error / np.linalg.norm(opinions.error) / 2**0.5
        borne_out = max(together, agreement.max()) > BEYOND_CHANCE
        return Directions(sign, undecided=not (borne_out or hinted or np.isfinite(readings.gold_mean).any()))
    members = sign @ np.clip(agreement / BORNE_OUT, 0, 1) ** 2
    odds = ODDS_A_MEMBER * members + ODDS_A_HINT * hinted + 2 * np.nansum(read * readings.gold_mean)
    return Directions(sign if odds >= 0 else -sign, undecided=abs(odds) < ODDS_NEEDED)


def _camps(opinions: _Opinions) -> np.ndarray:
    sign = np.ones(opinions.people)
    for _ in range(_MOST_MOVES):
        agreement = opinions.agreement(sign)
        if not (contrary := np.count_nonzero(agreement < -0.1)):
            break
        # Only the worst move: if all did at once, a small team would swap camps for ever.
        sign[np.argsort(agreement, kind="stable")[: max(contrary // 4, 1)]] *= -1
    # Whoever belongs clearly to neither camp joins the larger.
    clear = agreement > BEYOND_CHANCE
    return np.where(clear, sign if sign @ clear >= 0 else -sign, 1)


def _clear_sign(terms: np.ndarray) -> int:
    """The sign of the sum, or 0 if chance would explain it."""
    return int(np.sign(terms.sum())) if abs(terms.sum()) > BEYOND_CHANCE * np.linalg.norm(terms) else 0
