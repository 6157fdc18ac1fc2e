"""The pairs and grades on which people disagree most, and those on which they all agree."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypedDict

import numpy as np
from django.utils import timezone

from annotations.counting import Purpose
from annotations.index import load_index
from annotations.labels import labels_stamp, load_labels
from annotations.models import Candidate, Judgment, Ruling
from projects.jobs import enqueue
from projects.models import Job, Project

LISTED = 500
# Up to this many judgments, the lists are made on the spot. Beyond it a worker makes them.
QUICK_JUDGMENTS = 20_000
REST = timedelta(minutes=1)


class Tally(TypedDict):
    """Candidates' primary keys, and each answer's count. An answer is a grade, or a vote for `left`."""

    left: int
    right: int | None
    answers: list[tuple[float, int]]


@dataclass(frozen=True)
class Tallies:
    disputed: list[Tally]
    unanimous: list[Tally]
    # When a worker made them, if they are not current, and the job that is making new ones.
    made_at: datetime | None = None
    job: Job | None = None


def tally_answers(project: Project, *, judged_only: bool = False) -> dict[str, list[Tally]]:
    judged = Judgment.objects.filter(project=project).values_list("query", flat=True).distinct()
    index = load_index(project, query_pks=judged if judged_only else None)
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


def current_tallies(project: Project) -> Tallies:
    if not Judgment.objects.filter(project=project)[QUICK_JUDGMENTS:].exists():
        return Tallies(**tally_answers(project, judged_only=True))  # type: ignore[arg-type]
    jobs = project.jobs.filter(kind="tally_answers").order_by("-pk")
    newest, done = jobs.defer("result").first(), jobs.filter(status=Job.Status.DONE).first()
    stored: dict[str, Any] = done.result if done else {"disputed": [], "unanimous": [], "stamp": None}
    if stored["stamp"] == labels_stamp(project):
        return Tallies(stored["disputed"], stored["unanimous"])
    if newest is None or (newest.finished_at and timezone.now() > newest.finished_at + REST):
        newest = enqueue(project, "tally_answers", key="tallies")
    # What has been ruled on leaves the list at once.
    ruled = set(Ruling.objects.filter(project=project).values_list("left", "right"))
    disputed = [tally for tally in stored["disputed"] if (tally["left"], tally["right"]) not in ruled]
    return Tallies(
        disputed, stored["unanimous"], done.finished_at if done else None, None if newest.finished else newest
    )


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
