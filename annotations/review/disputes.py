"""The pairs and grades on which people disagree most, and those on which they all agree."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypedDict

import numpy as np

from annotations.counting import Purpose
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Candidate, Judgment, Ruling
from annotations.report_cache import Parts, Pending, ReportKind, has_few_judgments
from projects.models import Job, Project

LISTED = 500


class Tally(TypedDict):
    """Candidates' primary keys, and each answer's count. An answer is a grade, or a vote for `left`."""

    left: int
    right: int | None
    answers: list[tuple[float, int]]


@dataclass(frozen=True)
class Tallies:
    disputed: list[Tally]
    unanimous: list[Tally]
    # When they were made, if they are not current, and the job that is making new ones.
    made_at: datetime | None = None
    job: Job | None = None


def _tally_answers(project: Project) -> Parts:
    judged = Judgment.objects.filter(project=project).values_list("query", flat=True).distinct()
    index = load_index(project, query_pks=judged if has_few_judgments(project) else None)
    labels = load_labels(index)
    votes = labels.votes.counting_for(Purpose.RELEVANCE)
    votes = votes[np.argsort(votes.item, kind="stable")]
    items, starts, counts = np.unique(votes.item, return_index=True, return_counts=True)
    if not len(items):
        return {"disputed": [], "unanimous": []}
    swapped = (votes.right >= 0) & (index.candidate_pks[votes.right] < index.candidate_pks[votes.left])
    values = np.where(swapped, 1 - votes.value, votes.value)
    scaled = np.where(votes.right < 0, values / project.top_grade, values)
    squares = np.add.reduceat(scaled**2, starts) - np.add.reduceat(scaled, starts) ** 2 / counts
    # The variance, shrunk so that a split among many ranks above a split between two.
    dispute = squares / (counts + 1)

    def listed(chosen: np.ndarray, priority: np.ndarray) -> list[Tally]:
        places = np.flatnonzero(chosen)
        tallies = []
        for place in places[np.argsort(-priority[places], kind="stable")][:LISTED]:
            first = starts[place]
            rows = [row for row in (votes.left[first], votes.right[first]) if row >= 0]
            left, *right = sorted(index.candidate_pks[rows].tolist())
            answers, times = np.unique(values[first : first + counts[place]], return_counts=True)
            pairs = list(zip(answers.tolist(), times.tolist(), strict=True))
            tallies.append(Tally(left=left, right=right[0] if right else None, answers=pairs))
        return tallies

    agreed = (dispute < 1e-9) & (counts > 1) & ~np.isin(items, labels.gold.item)
    is_tie = (votes.right[starts] >= 0) & (values[starts] == 0.5)
    return {
        "disputed": listed((dispute >= 1e-9) & ~np.isin(items, labels.rulings.item), dispute),
        "unanimous": listed(agreed & ~is_tie, counts),
    }


TALLIES = ReportKind("tally_answers", _tally_answers, is_quick=has_few_judgments)


def current_tallies(project: Project) -> Tallies:
    try:
        figures = TALLIES.figures(project)
    except Pending as pending:
        return Tallies([], [], job=pending.job)
    if figures.freshness["current"]:
        return Tallies(figures["disputed"], figures["unanimous"])
    # What has been ruled on leaves the list at once.
    ruled = set(Ruling.objects.filter(project=project).values_list("left", "right"))
    disputed = [tally for tally in figures["disputed"] if (tally["left"], tally["right"]) not in ruled]
    return Tallies(disputed, figures["unanimous"], figures.freshness["computed_at"], figures.job)


def with_candidates(project: Project, tallies: list[Tally]) -> list[dict[str, Any]]:
    """Puts candidates in place of their keys, and leaves out any that have been withdrawn since."""
    pks = [pk for tally in tallies for pk in (tally["left"], tally["right"]) if pk]
    found: dict[int | None, Candidate | None] = {None: None}
    found.update(Candidate.objects.published(project).select_related("query").in_bulk(pks))
    return [
        {"left": found[tally["left"]], "right": found[tally["right"]], "answers": tally["answers"]}
        for tally in tallies
        if tally["left"] in found and tally["right"] in found
    ]
