"""How far people's answers bear out each part of a ranker.

This is stacking (Wolpert, 1992; Breiman, 1996): with every part's scores taken from queries that it has not
seen, find the non-negative multiples whose sum predicts people's answers best. A Gaussian prior on the
multiples decides while answers are few, and fades as they come in.
"""

import numpy as np

from rankmath.fitting import newton
from rankmath.fitting.losses import Evaluation, RankNet
from rankmath.pairs import Pairs

# The prior's mean and precision, in log-odds for one standard deviation of a part's scores.
PEOPLE_PRIOR, SOURCE_PRIOR, RANKING_PRIOR = (0.35, 25.0), (0.15, 10.0), (0.07, 30.0)
# After this many answers, a model of people is expected to have half of its strength.
HALFWAY_ANSWERS = 15
# A part with less than this share would only slow the ranker down.
_LEAST_SHARE = 0.04
# In standard errors.
_BEYOND_LUCK = 2.0


def trust(scores: np.ndarray, answers: Pairs, priors: np.ndarray) -> np.ndarray:
    """A multiple for each column of `scores` (rows × parts), given each part's prior mean and precision."""
    mean, deviation = priors[:, 0], priors[:, 1] ** -0.5
    if not len(answers):
        return mean.copy()
    # A part that by itself goes against people could only serve to cancel another.
    support = (answers.weight * (answers.target - 0.5)) @ (scores[answers.a] - scores[answers.b])
    multiples, kept = np.zeros(len(mean)), support + mean / deviation**2 > 0
    while kept.any():
        # In units of the prior's deviation, the prior is the plain penalty that Newton's method knows.
        loss = _StartedLoss(answers, scores[:, kept] @ mean[kept])
        steps = newton.minimize(scores[:, kept] * deviation[kept], loss, penalty=1.0).weights
        multiples[kept] = mean[kept] + steps * deviation[kept]
        weakest = np.flatnonzero(kept)[multiples[kept].argmin()]
        if multiples[weakest] > _LEAST_SHARE * multiples.clip(0).sum():
            break
        kept[weakest], multiples[weakest] = False, 0
    return multiples


def settled(multiples: np.ndarray, proven: np.ndarray) -> np.ndarray:
    """`multiples`, people's first, with the unproven shrunk again by as far as they fall short of the rest.

    A small multiple is as often luck as not, and luck is never negative here. The total stays the same.
    """
    doubtful = ~proven & (np.arange(len(multiples)) > 0)
    weak, firm = multiples[doubtful].sum(), multiples[~doubtful].sum()
    if not 0 < weak < firm:
        return multiples
    shrunk = np.where(doubtful, multiples * weak / firm, multiples)
    shrunk[doubtful & (shrunk < _LEAST_SHARE * multiples.sum())] = 0
    shrunk[0] += multiples.sum() - shrunk.sum()
    return shrunk


def is_borne_out(grades: np.ndarray, answers: Pairs) -> bool:
    """Whether a source's own labels side with people more than luck would, on the pairs that both know."""
    support = answers.weight * (answers.target - 0.5) * np.sign(grades[answers.a] - grades[answers.b])
    return bool(np.nansum(support) > _BEYOND_LUCK * np.sqrt(np.nansum(support**2)))


def agreement(scores: np.ndarray, answers: Pairs) -> float | None:
    """How often `scores` prefer the candidate that people did. Equal scores count as half."""
    lean = answers.weight * (2 * answers.target - 1)
    if not lean.any():
        return None
    return float(0.5 + lean @ np.sign(scores[answers.a] - scores[answers.b]) / (2 * np.abs(lean).sum()))


class _StartedLoss(RankNet):
    """RankNet on scores that are added to a fixed start."""

    def __init__(self, pairs: Pairs, start: np.ndarray) -> None:
        super().__init__(pairs, len(start))
        self._start = start

    def __call__(self, scores: np.ndarray) -> Evaluation:
        return super().__call__(scores + self._start)
