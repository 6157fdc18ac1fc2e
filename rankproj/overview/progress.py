"""How much has been judged, and how fast. Counting a large project is a worker's job."""

from datetime import date, datetime, time, timedelta
from typing import TypedDict

import numpy as np
from django.db.models import Count, Q
from django.utils import timezone

from annotations.counting import Purpose
from annotations.index import CandidateIndex, load_index
from annotations.labels import NOBODY, Answers, load_labels
from annotations.models import Judgment
from annotations.report_cache import Freshness, Parts, ReportKind
from projects.models import Project

DAYS_SHOWN = 14


class Coverage(TypedDict):
    queries: int
    judged_queries: int
    judgments: int


class Day(TypedDict):
    date: date
    judgments: int


class Progress(TypedDict):
    """The totals are of judgments that count. `days` has those given at the desk, or timed elsewhere.

    `decided_queries` are the unrelated training queries in which some candidate is preferred to another.
    """

    candidates: int
    judgments: int
    by_model_judges: int
    decided_queries: int
    annotators: int
    train: Coverage
    test: Coverage
    median_seconds: float | None
    last_week: int
    days: list[Day]
    freshness: Freshness


def _compute(project: Project) -> Parts:
    index = load_index(project)
    labels = load_labels(index)
    votes = labels.votes
    by_query = np.bincount(index.query_of_row[votes.left], minlength=len(index.query_pks))
    seconds = votes.active_ms[votes.active_ms > 0] / 1000
    totals = {
        "candidates": len(index),
        "judgments": len(votes),
        "by_model_judges": int(votes.by_model.sum()),
        "decided_queries": _count_decided(index, votes.counting_for(Purpose.TRAINING) + labels.rulings),
        "annotators": len(np.unique(votes.annotator[votes.annotator != NOBODY])),
        "train": _coverage(by_query[~index.held_out]),
        "test": _coverage(by_query[index.held_out]),
        "median_seconds": np.median(seconds) if len(seconds) else None,
    }
    return {"totals": totals, "by_day": _recent_days(project)}


def _count_decided(index: CandidateIndex, answers: Answers) -> int:
    query, is_grade = index.query_of_row[answers.left], answers.right < 0
    # A query's grades differ if any differs from whichever of them is written here last.
    some_grade = np.zeros(len(index.query_pks))
    some_grade[query[is_grade]] = answers.value[is_grade]
    decided = np.zeros(len(index.query_pks), dtype=bool)
    decided[query[answers.value != np.where(is_grade, some_grade[query], 0.5)]] = True
    return len(np.unique(index.twin_groups[decided & ~index.held_out]))


def _coverage(by_query: np.ndarray) -> Coverage:
    return Coverage(
        queries=len(by_query), judged_queries=int(np.count_nonzero(by_query)), judgments=int(by_query.sum())
    )


def _recent_days(project: Project) -> dict[str, int]:
    # A file with no times is dated by its import, which says nothing about anyone's pace.
    worked = Judgment.objects.visible(project).filter(Q(source=None) | Q(active_ms__isnull=False))
    answers = worked.filter(kind__in=[Judgment.Kind.PREFERENCE, Judgment.Kind.GRADE])
    midnights = {
        day: datetime.combine(day, time.min, timezone.get_current_timezone()) for day in _days_shown()
    }
    # One pass of comparisons: on SQLite, grouping by date would call Python for every row.
    counts = {
        str(day): Count("pk", filter=Q(given_at__gte=start, given_at__lt=start + timedelta(days=1)))
        for day, start in midnights.items()
    }
    return answers.filter(given_at__gte=min(midnights.values())).aggregate(**counts)


def _days_shown() -> list[date]:
    return [timezone.localdate() - timedelta(days=ago) for ago in reversed(range(DAYS_SHOWN))]


PROGRESS = ReportKind("progress", _compute)


def load_progress(project: Project) -> Progress:
    """Raises `Pending` while a large project is counted for the first time."""
    figures = PROGRESS.figures(project)
    days = [Day(date=day, judgments=figures["by_day"].get(str(day), 0)) for day in _days_shown()]
    progress: Progress = figures["totals"]
    last_week = sum(day["judgments"] for day in days[-7:])
    return {**progress, "days": days, "last_week": last_week, "freshness": figures.freshness}
