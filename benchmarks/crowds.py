"""Generated queries with known grades, and simulated crowds that vote on them."""

from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.annotators.readings import AnswerArrays

GRADE_SHARES = (0.5, 0.25, 0.15, 0.1)
BAD_HABITS = ("random", "left", "reversed")


class World(NamedTuple):
    features: np.ndarray
    grades: np.ndarray
    offsets: np.ndarray


def generated_world(queries: int, rng: np.random.Generator, size: int = 20, width: int = 30) -> World:
    """Grades follow the sum of the features, plus as much again that no feature shows."""
    features = rng.normal(size=(queries * size, width)).astype(np.float32)
    weights = 0.85 ** np.arange(width)
    relevance = features @ weights / np.linalg.norm(weights) + rng.normal(size=len(features))
    grades = np.searchsorted(np.quantile(relevance, np.cumsum(GRADE_SHARES)[:-1]), relevance)
    return World(features, grades.astype(float), np.arange(queries + 1) * size)


def ring_pairs(offsets: np.ndarray, rounds: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """`rounds` pairs for each candidate, query by query. Each round joins a query's candidates in a ring."""
    following = np.arange(offsets[-1]) + 1
    following[offsets[1:] - 1] = offsets[:-1]
    query = groups.query_of_rows(offsets)
    rings = [np.argsort(query + rng.random(len(query))) for _ in range(rounds)]
    left, right = np.concatenate(rings), np.concatenate([ring[following] for ring in rings])
    order = np.argsort(query[left] + rng.random(len(left)))
    return left[order], right[order]


def honest_votes(gap: np.ndarray, noise: np.ndarray | float, rng: np.random.Generator) -> np.ndarray:
    """The grade gap plus Gaussian noise decides, and a gap of at most a half is a tie."""
    seen = gap + noise * rng.normal(size=len(gap))
    return 0.5 + 0.5 * np.sign(seen) * (np.abs(seen) > 0.5)


def crowd_answers(
    grades: np.ndarray,
    pairs: tuple[np.ndarray, np.ndarray],
    habits: np.ndarray,
    rng: np.random.Generator,
    gold_share: float = 0.0,
) -> AnswerArrays:
    """Annotators take turns at runs of five pairs. Each is "honest" or has one of `BAD_HABITS`."""
    left, right = pairs
    annotator = rng.permutation(np.arange(len(left) // 5 + 1) % len(habits)).repeat(5)[: len(left)]
    gap, habit = grades[left] - grades[right], habits[annotator]
    votes = honest_votes(gap, rng.uniform(0.4, 0.9, len(habits))[annotator], rng)
    random = rng.integers(0, 3, len(votes)) / 2
    votes = np.select([habit == name for name in BAD_HABITS], [random, 1.0, 1 - votes], votes)
    gold = np.where(rng.random(len(gap)) < gold_share, 0.5 + 0.5 * np.sign(gap), np.nan)
    return AnswerArrays(left, right, votes, annotator, gold, shuffled=True)


def crowd_habits(annotators: int, bad: tuple[str, ...], bad_share: float = 0.3) -> np.ndarray:
    spoilers = round(annotators * bad_share) if bad else 0
    return np.array([bad[i % len(bad)] if i < spoilers else "honest" for i in range(annotators)])
