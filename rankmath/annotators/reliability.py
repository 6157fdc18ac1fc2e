"""How far each annotator's answers follow the truth, estimated with little or no overlap.

Every candidate has an unknown standard normal relevance. An answer is a noisy, coarsened reading of it (a
grade) or of the gap between two (a vote). An annotator's *fidelity* is the correlation of their readings with
the truth: near 1 if careful, 0 if random, negative if reversed. Each annotator has their own cut points, so a
harsh grader or a frequent tier loses nothing.

Expectation propagation estimates relevance. Each answer is then scored against what *other* people's answers
imply, so two annotators check each other by sharing candidates, even if they never share a pair.
"""

from typing import NamedTuple

import numpy as np

from rankmath.annotators.directions import find_directions
from rankmath.annotators.readings import AnswerArrays, Beliefs, Readings

FIDELITIES = np.array([-0.9, -0.75, -0.5, -0.25, 0.0, 0.15, 0.3, 0.45, 0.6, 0.72, 0.82, 0.9, 0.95])
# What is believed of a crowd before its answers are seen, and how many annotators that belief is worth.
CROWD_PRIOR = np.array([1, 1, 0.5, 0.5, 7, 2, 3, 8, 13, 18, 20, 16, 10]) / 100
CROWD_PRIOR_STRENGTH = 8
# An annotator is flagged when it is this likely that their fidelity is under half the crowd's standard.
FLAG_CONFIDENCE = 0.6
# Smaller shortfalls from the standard than this are as likely to be noise, and cost no weight.
FULL_WEIGHT_FROM = 0.8
LEAST_STANDARD = 0.3
ROUNDS = 10


class Reliability(NamedTuple):
    """For each annotator."""

    fidelity: np.ndarray  # NaN where nothing says who is right
    low: np.ndarray
    high: np.ndarray
    weight: np.ndarray  # 1 for a typical annotator or better, 0 for a flagged one
    flag: np.ndarray  # "", "random", "reversed" or "constant"


def annotator_reliability(
    answers: AnswerArrays, annotators: int, hint: np.ndarray | None = None
) -> Reliability:
    """`hint` is a score for each row, such as an engine's. It counts as far as the crowd bears it out."""
    if not (answers.annotator >= 0).any():
        return _unknown(np.zeros(annotators, dtype=bool))
    readings = Readings(answers, annotators)
    hint = _standardised(hint, readings.sides.row)
    sign, undecided = find_directions(readings, hint)
    beliefs = Beliefs(readings, sign, hint)
    counts = np.bincount(readings.who, minlength=annotators + 1)[:-1]
    crowd, fidelity = CROWD_PRIOR, sign * (CROWD_PRIOR @ FIDELITIES)
    for round_number in range(ROUNDS):
        beliefs.update(fidelity)
        if round_number % 2:
            mean, variance = beliefs.without_own_answers()
            likelihood = readings.likelihood(mean, variance, FIDELITIES)
            for _ in range(10):
                posterior = likelihood * crowd
                posterior /= posterior.sum(axis=1, keepdims=True)
                crowd = posterior[counts > 0].sum(axis=0) + CROWD_PRIOR_STRENGTH * CROWD_PRIOR
                crowd /= crowd.sum()
            fidelity = np.append(posterior @ FIDELITIES, crowd @ FIDELITIES)
    # Someone who nearly always gives one answer is right to, if the rare others are borne out.
    support = readings.typical * mean
    total, squares = (np.bincount(readings.who, values, annotators + 1) for values in (support, support**2))
    constant = readings.habitual & (total <= 3 * np.sqrt(squares))[:-1]
    return _unknown(constant) if undecided else _summary(posterior, constant, counts)


def _unknown(constant: np.ndarray) -> Reliability:
    unknown = np.full(len(constant), np.nan)
    return Reliability(unknown, unknown, unknown, 1.0 - constant, np.where(constant, "constant", ""))


def _standardised(hint: np.ndarray | None, judged: np.ndarray) -> np.ndarray | None:
    if hint is None or not len(known := hint[judged][~np.isnan(hint[judged])]) or not known.std():
        return None
    return np.nan_to_num((hint - known.mean()) / known.std())


def _summary(posterior: np.ndarray, constant: np.ndarray, counts: np.ndarray) -> Reliability:
    fidelity, cumulative = posterior @ FIDELITIES, np.cumsum(posterior, axis=1)
    # The better annotators set the standard. One who is prolific counts for no more than one who is known.
    standard = np.quantile(abs(fidelity), 0.65, weights=np.minimum(counts, 50), method="inverted_cdf")
    # Where nobody is borne out, nobody can be said to be worse than the rest.
    telling = (counts > 0) & (standard >= LEAST_STANDARD)
    doubt = posterior[:, standard / 2 > FIDELITIES].sum(axis=1)
    kind = np.where(posterior[:, FIDELITIES < -LEAST_STANDARD].sum(axis=1) > 0.5, "reversed", "random")
    flag = np.where(constant, "constant", np.where((doubt > FLAG_CONFIDENCE) & telling, kind, ""))
    earned = np.clip(fidelity / (FULL_WEIGHT_FROM * max(standard, LEAST_STANDARD)), 0, 1)
    weight = np.where(flag == "", np.where(telling, earned, 1), 0)
    # Each grid point stands for the stretch of fidelities nearest to it.
    edges = np.concatenate([[-1], (FIDELITIES[1:] + FIDELITIES[:-1]) / 2, [1]])
    low, high = edges[(cumulative < 0.025).sum(axis=1)], edges[(cumulative < 0.975).sum(axis=1) + 1]
    return Reliability(fidelity, low, high, weight.round(2), flag)
