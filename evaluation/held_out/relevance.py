"""A relevance for each candidate, from grades or from preferences."""

from dataclasses import dataclass

import numpy as np
from django.db import models

from annotations.counting import Purpose
from annotations.index import CandidateIndex
from annotations.labels import Answers, Labels
from rankmath import groups
from rankmath.fitting.soft_targets import mean_grades, vote_pairs
from rankmath.metrics import measures
from rankmath.metrics.bradley_terry import TOP_GRADE, preference_grades

# With fewer grades than this in a longer list, a query of zeros only shows no order.
ZEROS_FOR_NOTHING_RELEVANT = 5


class Source(models.TextChoices):
    GRADES = "grades"
    PREFERENCES = "preferences"


class Status(models.IntegerChoices):
    """Whether a query has an NDCG, and if not, why."""

    COUNTED = 0, "Counted"
    UNJUDGED = 1, "Not judged yet"
    NO_ORDER = 2, "Judgments show no order"
    NOTHING_RELEVANT = 3, "Nothing relevant found"
    TWIN = 4, "Same as a training query"
    LEARNED = 5, "Once a training query"
    FAILED = 6, "The search for it failed"

    @property
    def key(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Relevance:
    source: Source
    grades: np.ndarray  # for each row, NaN where it is unjudged
    status: np.ndarray  # for each query

    @property
    def counted(self) -> np.ndarray:
        return self.status == Status.COUNTED

    @property
    def relevant_from(self) -> float:
        """For measures that take only yes or no: a grade that rounds to 1, or the scale's upper half."""
        return 0.5 if self.source == Source.GRADES else TOP_GRADE / 2


def relevance_from(index: CandidateIndex, answers: Answers, source: str | None = None) -> Relevance:
    """From one source: by default the one that gives more of the index's queries an NDCG."""
    if source:
        return _from_grades(index, answers) if source == Source.GRADES else _from_preferences(index, answers)
    both = (_from_grades(index, answers), _from_preferences(index, answers))
    return max(both, key=lambda one: (one.counted.sum(), (one.status != Status.UNJUDGED).sum()))


def consensus_grades(index: CandidateIndex, answers: Answers) -> np.ndarray:
    """Each row's mean grade, or NaN. A query whose grades show no order takes those its preferences imply."""
    graded, preferred = _from_grades(index, answers), _from_preferences(index, answers)
    by_votes = groups.spread(preferred.counted & ~graded.counted, index.offsets)
    return np.where(by_votes, preferred.grades, graded.grades)


def peoples_answers(labels: Labels) -> Answers:
    """What held-out relevance rests on: people's answers, unweighted, and admins' rulings."""
    return labels.ruled(labels.votes.counting_for(Purpose.RELEVANCE))


def _from_grades(index: CandidateIndex, answers: Answers) -> Relevance:
    given, offsets = answers.grades, index.offsets
    grades = mean_grades(given.left, given.value, len(index), given.weight)
    judged = groups.sums(~np.isnan(grades), offsets)
    all_zero = groups.reduce(np.fmax, grades, offsets) <= 0
    status = np.select(
        [
            judged == 0,
            measures.has_order(measures.gains(grades), offsets),
            all_zero & (judged >= np.minimum(np.diff(offsets), ZEROS_FOR_NOTHING_RELEVANT)),
        ],
        [Status.UNJUDGED, Status.COUNTED, Status.NOTHING_RELEVANT],
        Status.NO_ORDER,
    )
    return Relevance(Source.GRADES, grades, status)


def _from_preferences(index: CandidateIndex, answers: Answers) -> Relevance:
    votes = answers.preferences
    query, count = index.query_of_row[votes.left], len(index.query_pks)
    total = np.bincount(query, votes.weight, count)
    pairs, neither = (
        vote_pairs(some.left, some.right, some.value, some.weight) for some in (votes, votes[votes.neither])
    )
    found = preference_grades(pairs, index.offsets, neither)
    status = np.select(
        [total == 0, found.irrelevant, found.no_order],
        [Status.UNJUDGED, Status.NOTHING_RELEVANT, Status.NO_ORDER],
        Status.COUNTED,
    )
    return Relevance(Source.PREFERENCES, found.grades, status)
