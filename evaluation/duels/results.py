"""What people have said about a duel's pairs, whenever and for whatever reason they were asked."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from annotations.counting import Purpose
from annotations.index import Positions, load_index
from annotations.labels import Answers, load_labels
from annotations.models import Judgment
from evaluation.duels.drawing import DrawnPairs
from evaluation.models import Duel
from projects.models import Project
from rankmath.duels.standing import Course, follow


@dataclass(frozen=True)
class Results:
    """For a duel's first pairs. A value runs from 1, for the duel's `ranking`, to -1. NaN is no answer."""

    values: NDArray[np.float64]
    unjudgeable: NDArray[np.bool_]

    @classmethod
    def of(cls, duel: Duel) -> Self:
        return cls(np.frombuffer(duel.results, "<f8"), np.frombuffer(duel.unjudgeable, bool))

    @property
    def answered(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values)

    @property
    def awaited(self) -> NDArray[np.bool_]:
        return ~self.answered & ~self.unjudgeable

    def course(self, pairs: DrawnPairs) -> Course:
        rest = (0, len(pairs) - len(self.values))
        values = np.pad(self.values, rest, constant_values=np.nan)
        return follow(values, np.pad(self.unjudgeable, rest), pairs.twin_groups)


@dataclass(frozen=True)
class Reading:
    """`used` has a row for each answer behind a result: the pair's number, and the judgment's primary key."""

    results: Results
    used: NDArray[np.int64]
    # Candidates that the team has graded, which need not be graded again.
    graded: set[int]


def read_results(project: Project, pairs: DrawnPairs) -> Reading:
    """A pair's votes decide it, or else its two grades."""
    index = load_index(project, query_pks=np.unique(pairs.queries))
    labels, rows = load_labels(index), index.rows(pairs.candidates)
    answers = labels.ruled(labels.votes.counting_for(Purpose.VERDICT))
    # A file's assessors may be stricter than the team, which would tell against whichever ranking they
    # graded. So a grade is only ever compared with one from the same people. A ruling stands for both.
    team = list(project.annotators.exclude(user=None).values_list("pk", flat=True))
    by_team = (answers.reason != Judgment.Reason.IMPORTED) | np.isin(answers.annotator, team)
    team_grades = answers[by_team | np.isin(answers.item, labels.rulings.item)].grades

    values, used = by_votes(rows, answers.preferences)
    for grades in (team_grades, answers[~by_team].grades):
        undecided = np.isnan(values)
        graded_values, graded_used = by_grades(rows, grades)
        values = np.where(undecided, graded_values, values)
        used = np.concatenate([used, graded_used[undecided[graded_used[:, 0]]]])

    # Gold is asked to test annotators, and its answers count for nothing else.
    closed = labels.cannot_judge.counting_for(Purpose.VERDICT) + labels.gold
    unjudgeable = (rows < 0).any(axis=1) | np.isin(_items(rows), closed.preferences.item)
    unjudgeable |= np.isin(rows, np.setdiff1d(closed.grades.left, team_grades.left)).any(axis=1)
    results = Results(values, unjudgeable & np.isnan(values))
    return Reading(results, used, set(index.candidate_pks[team_grades.left].tolist()))


def by_votes(rows: np.ndarray, votes: Answers) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's mean vote as a result, and the answers used, as in `Reading`."""
    pair = Positions(_items(rows))(votes.item)
    votes, pair = votes[pair >= 0], pair[pair >= 0]
    for_first = np.where(votes.left == rows[pair, 0], 1, -1) * (2 * votes.value - 1)
    return _means(pair, for_first, len(rows)), np.column_stack([pair, votes.pk])


def by_grades(rows: np.ndarray, grades: Answers) -> tuple[np.ndarray, np.ndarray]:
    """The higher mean grade wins a pair. Each grade is used by the first pair that it decides."""
    candidates, candidate = np.unique(grades.left, return_inverse=True)
    ends = Positions(candidates)(rows)
    means = np.append(_means(candidate, grades.value, len(candidates)), np.nan)[ends]
    values = np.sign(np.round(means[:, 0] - means[:, 1], 9))
    decided = np.flatnonzero(~np.isnan(values))
    first_use = np.full(len(candidates), len(rows))
    np.minimum.at(first_use, ends[decided], decided[:, None])
    used = np.column_stack([first_use[candidate], grades.pk])
    return values, used[used[:, 0] < len(rows)]


def _items(rows: np.ndarray) -> np.ndarray:
    """As `Answers.item`."""
    return (rows.max(axis=1) << 32) | (rows.min(axis=1) + 1)


def _means(owner: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    sizes = np.bincount(owner, minlength=count)
    return np.divide(np.bincount(owner, values, count), sizes, out=np.full(count, np.nan), where=sizes > 0)
