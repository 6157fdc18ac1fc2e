"""Answers as noisy readings of relevance, and what they imply about it. `reliability` describes the model."""

from dataclasses import dataclass

import numpy as np

from rankmath import groups
from rankmath.intervals import share_interval

_DAMPING = 0.7
_ANSWERS_SCORED = 400  # an annotator's most telling answers; more would change nothing
_GRADE_LEVELS = 11


@dataclass(frozen=True)
class AnswerArrays:
    """A vote (the probability that row `left` beats row `right`, as shown) or, if `right` is -1, a grade."""

    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    annotator: np.ndarray  # numbered from 0; -1 where nobody is named
    gold: np.ndarray  # the known right value, else NaN


class Readings:
    """Each answer as the stretch of a standard normal in which the annotator's reading fell."""

    def __init__(self, answers: AnswerArrays, annotators: int) -> None:
        from scipy.special import ndtri

        self.annotators = annotators
        self.who = np.where(answers.annotator < 0, annotators, answers.annotator)
        self.low, self.high, self.gold_mean, self.gold_variance = np.full((4, len(self.who)), np.nan)
        self.kinds = []
        for kind, leveller in ((answers.right >= 0, _vote_levels), (answers.right < 0, _grade_levels)):
            if not kind.any():
                continue
            who, known = self.who[kind], kind & ~np.isnan(answers.gold)
            level, gold_level = np.split(
                leveller(np.append(answers.value[kind], answers.gold[known])), [len(who)]
            )
            counts = np.zeros((annotators + 1, max(level.max(), gold_level.max(initial=0)) + 1))
            np.add.at(counts, (who, level), 1)
            pooled = (counts.sum(axis=0) + 0.01) / (counts.sum(axis=0) + 0.01).sum()
            shares = np.vstack([counts + 3 * pooled, pooled])
            cumulative = np.pad(np.cumsum(shares, axis=1), ((0, 0), (1, 0)))
            cuts = ndtri(cumulative / cumulative[:, -1:]).clip(-8, 8)
            self.low[kind], self.high[kind] = cuts[who, level], cuts[who, level + 1]
            mean, shrink = _truncated(cuts[-1, gold_level], cuts[-1, gold_level + 1])
            self.gold_mean[known], self.gold_variance[known] = mean, 1 - shrink
            self.kinds.append((kind, level, counts[:-1]))

    def likelihood(self, mean: np.ndarray, variance: np.ndarray, fidelities: np.ndarray) -> np.ndarray:
        """Annotators × fidelities, up to a factor, given a belief about what each answer reads."""
        from scipy.special import ndtr

        order = np.argsort(self.who + variance.clip(0, 1) / 2, kind="stable")
        order = order[groups.positions(groups.offsets_of(np.bincount(self.who))) < _ANSWERS_SCORED]
        who, low, high, mean, variance = (v[order] for v in (self.who, self.low, self.high, mean, variance))
        logs = np.empty((self.annotators, len(fidelities)))
        for column, fidelity in enumerate(fidelities):
            spread = np.sqrt(1 - fidelity**2 * (1 - variance))
            chance = ndtr((high - fidelity * mean) / spread) - ndtr((low - fidelity * mean) / spread)
            # Anyone slips now and then, so no single answer may condemn them.
            logs[:, column] = np.bincount(who, np.log(chance + 0.005), self.annotators + 1)[:-1]
        return np.exp(logs - logs.max(axis=1, keepdims=True))

    def constant(self, mean: np.ndarray) -> np.ndarray:
        """Who gives one answer far more often than the crowd does, without the others bearing them out."""
        found = np.zeros(self.annotators, dtype=bool)
        for kind, level, counts in self.kinds:
            total, habit = counts.sum(axis=1), counts.argmax(axis=1)
            if not total.any():
                continue
            usual = np.quantile(counts[total > 0] / total[total > 0, None], 0.5, axis=0, method="lower")[
                habit
            ]
            least = share_interval(counts.max(axis=1), total)[0]
            # Some files always put the winner on the left. Then the others' answers lean that way too.
            lean = mean[kind] * np.sign(level - (counts.shape[1] - 1) / 2)
            support, noise = (
                np.bincount(self.who[kind], v, self.annotators + 1)[:-1] for v in (lean, lean**2)
            )
            found |= (least > np.maximum(0.8, usual + 0.3)) & (support <= 3 * np.sqrt(noise))
        return found


class Beliefs:
    """A Gaussian for each candidate's relevance: a prior times one message from each answer about it."""

    def __init__(self, answers: AnswerArrays, readings: Readings, hint: np.ndarray | None) -> None:
        self.readings, self.count = readings, len(answers.left)
        votes = np.flatnonzero(answers.right >= 0)
        # One entry for each side of an answer. What an answer reads is the sum of `load` times relevance.
        self.answer = np.concatenate([np.arange(self.count), votes])
        rows = np.concatenate([answers.left, answers.right[votes]])
        self.load = np.concatenate(
            [np.where(answers.right >= 0, 0.5**0.5, 1), np.full(len(votes), -(0.5**0.5))]
        )
        self.row = rows
        who = readings.who[self.answer]
        source = np.where(who < readings.annotators, who * (rows.max() + 1) + rows, -1 - np.arange(len(rows)))
        self.source = np.unique(source, return_inverse=True)[1]
        self.precision, self.shift = np.zeros((2, len(rows)))
        self.prior_precision, self.prior_shift = self._prior(None if hint is None else hint[rows])

    def update(self, fidelity: np.ndarray) -> None:
        side_mean, side_variance = self._others(self.precision, self.shift)
        mean, variance = self._signal(side_mean, side_variance)
        spread = np.sqrt(1 - fidelity**2 * (1 - variance))
        pull, shrink = _truncated(
            *((cut - fidelity * mean) / spread for cut in (self.readings.low, self.readings.high))
        )
        slope = self.load * (fidelity / spread)[self.answer]
        pull, shrink = slope * pull[self.answer], slope**2 * shrink[self.answer]
        scale = 1 / (1 - shrink * side_variance)
        self.precision += _DAMPING * (shrink * scale - self.precision)
        self.shift += _DAMPING * ((pull + shrink * side_mean) * scale - self.shift)

    def without_own_answers(self) -> tuple[np.ndarray, np.ndarray]:
        """What each answer should have read, going by gold or else by everyone but its annotator."""
        own = (np.bincount(self.source, message)[self.source] for message in (self.precision, self.shift))
        mean, variance = self._signal(*self._others(*own))
        gold = ~np.isnan(self.readings.gold_mean)
        return np.where(gold, self.readings.gold_mean, mean), np.where(
            gold, self.readings.gold_variance, variance
        )

    def _others(self, precision: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        variance = 1 / (self.prior_precision + np.bincount(self.row, self.precision)[self.row] - precision)
        return (self.prior_shift + np.bincount(self.row, self.shift)[self.row] - shift) * variance, variance

    def _signal(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.bincount(self.answer, self.load * mean), np.bincount(self.answer, self.load**2 * variance)

    def _prior(self, hint: np.ndarray | None) -> tuple[float, np.ndarray | float]:
        if hint is None or not np.nanstd(np.append(hint, 0)) > 0:
            return 1.0, 0.0
        hint = np.nan_to_num((hint - np.nanmean(hint)) / (np.nanstd(hint) or 1))
        told, read = (
            np.bincount(self.answer, self.load * hint),
            _truncated(self.readings.low, self.readings.high)[0],
        )
        # The added 50 answers' worth of doubt keeps a chance correlation from counting.
        strength = float(np.clip(told @ read / (told @ told + 50) / 0.6, -0.7, 0.7))
        return 1 / (1 - strength**2), strength * hint / (1 - strength**2)


def _truncated(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of a standard normal known to lie between two bounds, and the share of its variance lost."""
    from scipy.special import ndtr

    mass = (ndtr(high) - ndtr(low) + 1e-4) * np.sqrt(2 * np.pi)
    at_low, at_high = np.exp(-(low**2) / 2), np.exp(-(high**2) / 2)
    mean = (at_low - at_high) / mass
    return mean, (mean**2 - (low * at_low - high * at_high) / mass).clip(0, 0.999)


def _vote_levels(votes: np.ndarray) -> np.ndarray:
    return (2 + np.sign(votes - 0.5) * (1 + (np.abs(votes - 0.5) > 0.375))).astype(np.int64)


def _grade_levels(grades: np.ndarray) -> np.ndarray:
    levels = np.unique(grades)
    if len(levels) > _GRADE_LEVELS:
        levels = np.unique(np.quantile(grades, np.linspace(0, 1, _GRADE_LEVELS)))
    return np.searchsorted(levels, grades)
