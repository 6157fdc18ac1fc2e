"""Answers as noisy readings of relevance, and what they imply about it. `reliability` describes the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankmath.intervals import share_interval

_DAMPING = 0.7
_ANSWERS_SCORED = 400  # an annotator's most telling answers; more would change nothing
_GRADE_LEVELS = 11
_VOTE_LEVELS = 5
# Answers are worked through in single precision, and in runs that stay in the processor's cache.
_ANSWERS_A_RUN = 8192

Pair = tuple[np.ndarray, np.ndarray]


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
        source = np.where(who >= 0, self.row * (who.max() + 1) + who, -1 - np.arange(len(who)))
        self.source = np.unique(source, return_inverse=True)[1]


class Readings:
    """Each answer as the stretch of a standard normal in which the annotator's reading fell.

    A vote reads the same whichever way round it is written, since many files put the winner first.
    """

    def __init__(self, answers: AnswerArrays, annotators: int) -> None:
        self.annotators, self.sides = annotators, Sides(answers)
        self.who = np.where(answers.annotator < 0, annotators, answers.annotator)
        self.cuts = np.empty((2, len(self.who)), np.float32)
        self.gold_mean, self.gold_variance = np.full((2, len(self.who)), np.nan)
        # Who hardly ever gives anything but a tie, one grade, or one of two shuffled sides.
        self.habitual = np.zeros(annotators, dtype=bool)
        for of_votes in (False, True):
            if (kind := (answers.right >= 0) == of_votes).any():
                self._read(answers, kind, of_votes)
        self.typical = np.concatenate(
            [_truncated(self.cuts[:, run])[0] for run in _runs(len(self.who))], dtype=float
        )

    def _read(self, answers: AnswerArrays, kind: np.ndarray, of_votes: bool) -> None:
        from scipy.special import ndtri

        who, known = self.who[kind], kind & ~np.isnan(answers.gold)
        values = np.append(answers.value[kind], answers.gold[known])
        levels = _vote_levels(values) if of_votes else _grade_levels(values)
        level, gold_level = np.split(levels, [len(who)])
        shape = (self.annotators + 1, _VOTE_LEVELS if of_votes else levels.max() + 1)
        cell = who * shape[1] + level
        counts = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
        if of_votes:
            by_side = np.bincount(cell, (kind & answers.shuffled)[kind], counts.size).reshape(shape)
            self.habitual |= _has_one_answer(by_side[:-1])
            counts = (counts + counts[:, ::-1]) / 2
        self.habitual |= _has_one_answer(counts[:-1])
        pooled = (counts.sum(axis=0) + 0.01) / (counts.sum(axis=0) + 0.01).sum()
        shares = np.vstack([counts + 3 * pooled, pooled])
        cumulative = np.pad(np.cumsum(shares, axis=1), ((0, 0), (1, 0)))
        cuts = ndtri(cumulative / cumulative[:, -1:]).clip(-8, 8)
        self.cuts[0, kind], self.cuts[1, kind] = cuts[who, level], cuts[who, level + 1]
        mean, shrink = _truncated(cuts[-1, [gold_level, gold_level + 1]])
        self.gold_mean[known], self.gold_variance[known] = mean, 1 - shrink

    def of(self, relevance: np.ndarray) -> np.ndarray:
        """What each answer would read, if the rows had this relevance."""
        return np.bincount(self.sides.answer, self.sides.load * relevance[self.sides.row])

    def likelihood(self, mean: np.ndarray, variance: np.ndarray, fidelities: np.ndarray) -> np.ndarray:
        """Annotators × fidelities, up to a factor, given a belief about what each answer reads."""
        order = self._most_telling(variance.clip(0, 1))
        logs = np.zeros((self.annotators + 1, len(fidelities)))
        for run in _runs(len(order)):
            scored = order[run]
            who, cuts = self.who[scored], self.cuts.take(scored, axis=1)
            expected, known = mean[scored], 1 - variance[scored]
            for column, fidelity in enumerate(fidelities.tolist()):
                area = _normal((cuts - fidelity * expected) / np.sqrt(1 - fidelity**2 * known))[1]
                # Anyone slips now and then, so no single answer may condemn them.
                logs[:, column] += np.bincount(who, np.log(area[1] - area[0] + 0.005), len(logs))
        logs = logs[:-1]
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
        each = np.split(
            np.argsort(self.who.astype(np.min_scalar_type(self.annotators)), kind="stable"),
            np.cumsum(np.bincount(self.who)),
        )
        return [answers for answers in each if len(answers) > _ANSWERS_SCORED]


class Beliefs:
    """A Gaussian for each candidate's relevance: a prior times one message from each answer about it.

    Arrays are sides × answers. A grade's second side has no load, and so sends nothing.
    """

    def __init__(self, readings: Readings, sign: np.ndarray, hint: np.ndarray | None) -> None:
        self.readings, sides, count = readings, readings.sides, len(readings.who)

        def by_side(entries: np.ndarray) -> np.ndarray:
            both = np.tile(entries[:count], (2, 1))
            both[1, sides.answer[count:]] = entries[count:]
            return both

        self.row, self.source = by_side(sides.row), by_side(sides.source)
        self.load = by_side(sides.load.astype(np.float32))
        self.load[1] = np.minimum(self.load[1], 0)
        self.precision, self.shift = np.zeros((2, 2, count), np.float32)
        self.prior_precision, self.prior_shift = self._prior(sign, hint)

    def update(self, fidelities: np.ndarray) -> None:
        """Given each annotator's fidelity."""
        totals, fidelities = self._of_rows(), fidelities.astype(np.float32)
        for run in _runs(len(self.readings.who)):
            precision, shift = self.precision[:, run], self.shift[:, run]
            side_mean, side_variance = self._others(totals, run, precision, shift)
            mean, variance = self._signal(run, side_mean, side_variance)
            fidelity = fidelities[self.readings.who[run]]
            spread = np.sqrt(1 - fidelity**2 * (1 - variance))
            pull, shrink = _truncated((self.readings.cuts[:, run] - fidelity * mean) / spread)
            slope = self.load[:, run] * (fidelity / spread)
            pull, shrink = slope * pull, slope**2 * shrink
            scale = 1 / (1 - shrink * side_variance)
            precision += _DAMPING * (shrink * scale - precision)
            shift += _DAMPING * ((pull + shrink * side_mean) * scale - shift)

    def without_own_answers(self) -> np.ndarray:
        """The mean and variance of what each answer should have read, by gold or else by everyone else."""
        readings, totals, of_sources = self.readings, self._of_rows(), self._sums(self.source)
        signal = np.empty((2, len(readings.who)), np.float32)
        for run in _runs(len(readings.who)):
            own = (sums[self.source[:, run]] for sums in of_sources)
            signal[:, run] = self._signal(run, *self._others(totals, run, *own))
        gold = np.flatnonzero(~np.isnan(readings.gold_mean))
        signal[:, gold] = readings.gold_mean[gold], readings.gold_variance[gold]
        return signal

    def _sums(self, of: np.ndarray) -> list[np.ndarray]:
        messages = self.precision, self.shift
        return [np.bincount(of.ravel(), message.ravel()).astype(np.float32) for message in messages]

    def _of_rows(self) -> Pair:
        precision, shift = self._sums(self.row)
        return precision + self.prior_precision, shift + self.prior_shift

    def _others(self, totals: Pair, run: slice, precision: np.ndarray, shift: np.ndarray) -> Pair:
        row = self.row[:, run]
        variance = 1 / (totals[0][row] - precision)
        return (totals[1][row] - shift) * variance, variance

    def _signal(self, run: slice, mean: np.ndarray, variance: np.ndarray) -> Pair:
        load = self.load[:, run]
        return np.add(*(load * mean)), np.add(*(load**2 * variance))

    def _prior(self, sign: np.ndarray, hint: np.ndarray | None) -> tuple[float, np.ndarray | float]:
        if hint is None:
            return 1.0, 0.0
        told, read = self.readings.of(hint), sign[self.readings.who] * self.readings.typical
        # The added 50 answers' worth of doubt keeps a chance correlation from counting.
        strength = float(np.clip(told @ read / (told @ told + 50) / 0.6, -0.7, 0.7))
        precision = 1 / (1 - strength**2)
        return precision, (precision * strength * hint[: self.row.max() + 1]).astype(np.float32)


def _has_one_answer(counts: np.ndarray) -> np.ndarray:
    """Who gives one answer far more often than the crowd does, from annotators × answers."""
    total, habit = counts.sum(axis=1), counts.argmax(axis=1)
    if not total.any():
        return np.zeros(len(counts), dtype=bool)
    usual = np.quantile(counts[total > 0] / total[total > 0, None], 0.5, axis=0, method="lower")
    return share_interval(counts.max(axis=1), total)[0] > np.maximum(0.8, usual[habit] + 0.3)


def _runs(count: int) -> list[slice]:
    return [slice(start, start + _ANSWERS_A_RUN) for start in range(0, count, _ANSWERS_A_RUN)]


def _normal(x: np.ndarray) -> Pair:
    """The standard normal's density, and its integral from 0 to within 1e-7.

    By Abramowitz and Stegun's formula 26.2.17, which in single precision is several times as fast as SciPy.
    """
    # Further out the density is too small for single precision, where arithmetic is slow.
    distance = np.minimum(np.abs(x), 10)
    density, t = np.exp(-0.5 * distance**2) * (2 * np.pi) ** -0.5, 1 / (1 + 0.2316419 * distance)
    tail = 1.330274429 * t
    for coefficient in -1.821255978, 1.781477937, -0.356563782, 0.319381530:
        tail += coefficient
        tail *= t
    return density, np.copysign(0.5 - density * tail, x)


def _truncated(bounds: np.ndarray) -> Pair:
    """The mean of a standard normal known to lie between two bounds, and the share of its variance lost."""
    density, area = _normal(bounds)
    mass, moment = area[1] - area[0] + 1e-4, bounds * density
    mean = (density[0] - density[1]) / mass
    return mean, (mean**2 - (moment[0] - moment[1]) / mass).clip(0, 0.999)


def _vote_levels(votes: np.ndarray) -> np.ndarray:
    return (2 + np.sign(votes - 0.5) * (1 + (np.abs(votes - 0.5) > 0.375))).astype(np.int64)


def _grade_levels(grades: np.ndarray) -> np.ndarray:
    levels = np.unique(grades)
    if len(levels) > _GRADE_LEVELS:
        levels = np.unique(np.quantile(grades, np.linspace(0, 1, _GRADE_LEVELS)))
    return np.searchsorted(levels, grades)
