"""How far each annotator's answers follow the truth, estimated with little or no overlap.

Every candidate has an unknown standard normal relevance. An answer is a noisy, coarsened reading of it (a
grade) or of the gap between two (a vote). An annotator's *fidelity* is the correlation of their readings with
the truth: near 1 if careful, 0 if random, negative if reversed. Each annotator has their own cut points, so a
harsh grader or a frequent tier loses nothing.

Expectation propagation estimates relevance. Each answer is then scored against what *other* people's answers
imply, so two annotators check each other by sharing candidates, even if they never share a pair.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.intervals import share_interval

FIDELITIES = np.array([-0.9, -0.75, -0.5, 0.0, 0.3, 0.45, 0.6, 0.72, 0.82, 0.9, 0.95])
# What is believed of a crowd before its answers are seen, and how many annotators that belief is worth.
CROWD_PRIOR = np.array([1, 1, 1, 8, 4, 8, 13, 18, 20, 16, 10]) / 100
CROWD_PRIOR_STRENGTH = 8
FLAG_CONFIDENCE = 0.7
ROUNDS = 10
_DAMPING = 0.7
_ANSWERS_SCORED = 400  # an annotator's most telling answers; more would change nothing
_GRADE_LEVELS = 11


@dataclass(frozen=True)
class Answers:
    """A vote (the probability that row `left` beats row `right`, as shown) or, if `right` is -1, a grade."""

    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    annotator: np.ndarray  # numbered from 0; -1 where nobody is named
    gold: np.ndarray  # the known right value, else NaN


class Reliability(NamedTuple):
    """For each annotator."""

    fidelity: np.ndarray
    low: np.ndarray
    high: np.ndarray
    weight: np.ndarray  # 1 for a typical annotator or better, 0 for a flagged one
    flag: np.ndarray  # "", "random", "reversed" or "constant"


def annotator_reliability(answers: Answers, annotators: int, hint: np.ndarray | None = None) -> Reliability:
    """`hint` is a score for each row, such as an engine's. It counts as far as the crowd bears it out."""
    posterior = np.tile(CROWD_PRIOR, (annotators, 1))
    if not (answers.annotator >= 0).any():
        return _summary(posterior, np.zeros(annotators, dtype=bool), np.ones(annotators))
    readings = _Readings(answers, annotators)
    beliefs = _Beliefs(answers, readings, hint)
    counts = np.bincount(readings.who, minlength=annotators + 1)[:-1]
    crowd, fidelity = CROWD_PRIOR, np.full(annotators + 1, CROWD_PRIOR @ FIDELITIES)
    for round_number in range(ROUNDS):
        beliefs.update(fidelity[readings.who])
        if round_number % 2:
            mean, variance = beliefs.without_own_answers()
            likelihood = readings.likelihood(mean, variance)
            for _ in range(10):
                posterior = likelihood * crowd
                posterior /= posterior.sum(axis=1, keepdims=True)
                crowd = posterior[counts > 0].sum(axis=0) + CROWD_PRIOR_STRENGTH * CROWD_PRIOR
                crowd /= crowd.sum()
            fidelity = np.append(posterior @ FIDELITIES, crowd @ FIDELITIES)
    return _summary(posterior, readings.constant(mean), counts)


def _summary(posterior: np.ndarray, constant: np.ndarray, counts: np.ndarray) -> Reliability:
    fidelity, cumulative = posterior @ FIDELITIES, np.cumsum(posterior, axis=1)
    reversed_, random = posterior[:, FIDELITIES < 0].sum(axis=1), posterior[:, FIDELITIES == 0].sum(axis=1)
    doubted = np.where(reversed_ > random, "reversed", "random")
    flag = np.where(constant, "constant", np.where(reversed_ + random > FLAG_CONFIDENCE, doubted, ""))
    trusted = (flag == "") & (counts > 0)
    weight = np.ones(len(flag))
    if trusted.any():
        typical = np.quantile(fidelity[trusted], 0.5, weights=counts[trusted], method="inverted_cdf")
        weight = np.where(flag == "", np.clip(fidelity / max(typical, 0.1), 0, 1), 0)
    # Each grid point stands for the stretch of fidelities nearest to it.
    edges = np.concatenate([[-1], (FIDELITIES[1:] + FIDELITIES[:-1]) / 2, [1]])
    low, high = edges[(cumulative < 0.025).sum(axis=1)], edges[(cumulative < 0.975).sum(axis=1) + 1]
    return Reliability(fidelity, low, high, np.where(counts > 0, weight, 1).round(2), flag)


class _Readings:
    """Each answer as the stretch of a standard normal in which the annotator's reading fell."""

    def __init__(self, answers: Answers, annotators: int) -> None:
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

    def likelihood(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Annotators × fidelities, up to a factor, given a belief about what each answer reads."""
        from scipy.special import ndtr

        order = np.argsort(self.who + variance.clip(0, 1) / 2, kind="stable")
        order = order[groups.positions(groups.offsets_of(np.bincount(self.who))) < _ANSWERS_SCORED]
        who, low, high, mean, variance = (v[order] for v in (self.who, self.low, self.high, mean, variance))
        logs = np.empty((self.annotators, len(FIDELITIES)))
        for column, fidelity in enumerate(FIDELITIES):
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
            usual = np.median(counts[total > 0] / total[total > 0, None], axis=0)[habit]
            least = share_interval(counts.max(axis=1), total)[0]
            # Some files always put the winner on the left. Then the others' answers lean that way too.
            lean = mean[kind] * np.sign(level - (counts.shape[1] - 1) / 2)
            support, noise = (
                np.bincount(self.who[kind], v, self.annotators + 1)[:-1] for v in (lean, lean**2)
            )
            found |= (least > np.maximum(0.8, usual + 0.3)) & (support <= 3 * np.sqrt(noise))
        return found


class _Beliefs:
    """A Gaussian for each candidate's relevance: a prior times one message from each answer about it."""

    def __init__(self, answers: Answers, readings: _Readings, hint: np.ndarray | None) -> None:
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
