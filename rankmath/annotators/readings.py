"""Answers as noisy readings of relevance, and what they imply about it. `reliability` describes the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankmath.intervals import share_interval

_DAMPING = 0.7
_ANSWERS_SCORED = 400  # an annotator's most telling answers; more would change nothing
_GRADE_LEVELS = 11
_VOTE_LEVELS = 5


@dataclass(frozen=True)
class AnswerArrays:
    """A vote (the probability that row `left` beats row `right`) or, if `right` is -1, a grade."""

    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    annotator: np.ndarray  # numbered from 0; -1 where nobody is named
    gold: np.ndarray  # the known right value, else NaN
    # Whether chance chose its sides. Elsewhere a side may mean something, such as the winner.
    shuffled: np.ndarray | bool = False


class Sides:
    """One entry for each candidate of each answer. An answer reads the sum of `load` times relevance."""

    def __init__(self, answers: AnswerArrays) -> None:
        votes = np.flatnonzero(answers.right >= 0)
        self.answer = np.concatenate([np.arange(len(answers.left)), votes])
        self.row = np.concatenate([answers.left, answers.right[votes]])
        self.load = np.where(answers.right >= 0, 0.5**0.5, 1)[self.answer]
        self.load[len(answers.left) :] *= -1
        # Entries share a source if one person gave them about one candidate.
        who = answers.annotator[self.answer]
        source = np.where(who >= 0, who * (self.row.max() + 1) + self.row, -1 - np.arange(len(who)))
        self.source = np.unique(source, return_inverse=True)[1]


class Readings:
    """Each answer as the stretch of a standard normal in which the annotator's reading fell.

    A vote reads the same whichever way round it is written, since many files put the winner first.
    """

    def __init__(self, answers: AnswerArrays, annotators: int) -> None:
        self.annotators, self.sides = annotators, Sides(answers)
        self.who = np.where(answers.annotator < 0, annotators, answers.annotator)
        self.low, self.high, self.gold_mean, self.gold_variance = np.full((4, len(self.who)), np.nan)
        # Who hardly ever gives anything but a tie, one grade, or one of two shuffled sides.
        self.habitual = np.zeros(annotators, dtype=bool)
        for of_votes in (False, True):
            if (kind := (answers.right >= 0) == of_votes).any():
                self._read(answers, kind, of_votes)
        self.typical = _truncated(self.low, self.high)[0]

    def _read(self, answers: AnswerArrays, kind: np.ndarray, of_votes: bool) -> None:
        from scipy.special import ndtri

        who, known = self.who[kind], kind & ~np.isnan(answers.gold)
        values = np.append(answers.value[kind], answers.gold[known])
        levels = _vote_levels(values) if of_votes else _grade_levels(values)
        level, gold_level = np.split(levels, [len(who)])
        shape = (self.annotators + 1, _VOTE_LEVELS if of_votes else levels.max() + 1)
        counts, by_side = np.zeros((2, *shape))
        np.add.at(counts, (who, level), 1)
        if of_votes:
            np.add.at(by_side, (who, level), (kind & answers.shuffled)[kind])
            self.habitual |= _has_one_answer(by_side[:-1])
            counts = (counts + counts[:, ::-1]) / 2
        self.habitual |= _has_one_answer(counts[:-1])
        pooled = (counts.sum(axis=0) + 0.01) / (counts.sum(axis=0) + 0.01).sum()
        shares = np.vstack([counts + 3 * pooled, pooled])
        cumulative = np.pad(np.cumsum(shares, axis=1), ((0, 0), (1, 0)))
        cuts = ndtri(cumulative / cumulative[:, -1:]).clip(-8, 8)
        self.low[kind], self.high[kind] = cuts[who, level], cuts[who, level + 1]
        mean, shrink = _truncated(cuts[-1, gold_level], cuts[-1, gold_level + 1])
        self.gold_mean[known], self.gold_variance[known] = mean, 1 - shrink

    def of(self, relevance: np.ndarray) -> np.ndarray:
        """What each answer would read, if the rows had this relevance."""
        return np.bincount(self.sides.answer, self.sides.load * relevance[self.sides.row])

    def likelihood(self, mean: np.ndarray, variance: np.ndarray, fidelities: np.ndarray) -> np.ndarray:
        """Annotators × fidelities, up to a factor, given a belief about what each answer reads."""
        from scipy.special import ndtr

        order = self._most_telling(variance.clip(0, 1))
        who, low, high, mean, variance = (v[order] for v in (self.who, self.low, self.high, mean, variance))
        logs = np.empty((self.annotators, len(fidelities)))
        for column, fidelity in enumerate(fidelities):
            spread = np.sqrt(1 - fidelity**2 * (1 - variance))
            chance = ndtr((high - fidelity * mean) / spread) - ndtr((low - fidelity * mean) / spread)
            # Anyone slips now and then, so no single answer may condemn them.
            logs[:, column] = np.bincount(who, np.log(chance + 0.005), self.annotators + 1)[:-1]
        return np.exp(logs - logs.max(axis=1, keepdims=True))

    def _most_telling(self, variance: np.ndarray) -> np.ndarray:
        """Each annotator's answers about which the others leave least doubt; of equals, the first."""
        chosen = np.ones(len(variance), dtype=bool)
        for answers in self._of_the_prolific:
            doubt = variance[answers]
            limit = np.partition(doubt, _ANSWERS_SCORED - 1)[_ANSWERS_SCORED - 1]
            room = _ANSWERS_SCORED - np.count_nonzero(doubt < limit)
            chosen[answers[doubt > limit]] = False
            chosen[answers[doubt == limit][room:]] = False
        return np.flatnonzero(chosen)

    @cached_property
    def _of_the_prolific(self) -> list[np.ndarray]:
        """The answers of each annotator who gave more than are scored."""
        each = np.split(np.argsort(self.who, kind="stable"), np.cumsum(np.bincount(self.who)))
        return [answers for answers in each if len(answers) > _ANSWERS_SCORED]


class Beliefs:
    """A Gaussian for each candidate's relevance: a prior times one message from each answer about it."""

    def __init__(self, readings: Readings, sign: np.ndarray, hint: np.ndarray | None) -> None:
        self.readings, sides = readings, readings.sides
        self.answer, self.row, self.load, self.source = sides.answer, sides.row, sides.load, sides.source
        self.precision, self.shift = np.zeros((2, len(self.row)))
        self.prior_precision, self.prior_shift = self._prior(sign, hint)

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

    def _prior(self, sign: np.ndarray, hint: np.ndarray | None) -> tuple[float, np.ndarray | float]:
        if hint is None:
            return 1.0, 0.0
        told, read = self.readings.of(hint), sign[self.readings.who] * self.readings.typical
        # The added 50 answers' worth of doubt keeps a chance correlation from counting.
        strength = float(np.clip(told @ read / (told @ told + 50) / 0.6, -0.7, 0.7))
        return 1 / (1 - strength**2), strength * hint[self.row] / (1 - strength**2)


def _has_one_answer(counts: np.ndarray) -> np.ndarray:
    """Who gives one answer far more often than the crowd does, from annotators × answers."""
    total, habit = counts.sum(axis=1), counts.argmax(axis=1)
    if not total.any():
        return np.zeros(len(counts), dtype=bool)
    usual = np.quantile(counts[total > 0] / total[total > 0, None], 0.5, axis=0, method="lower")
    return share_interval(counts.max(axis=1), total)[0] > np.maximum(0.8, usual[habit] + 0.3)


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
