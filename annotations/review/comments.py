"""What annotators wrote, and which candidates they meant by A and B."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef

from annotations.labels import latest_answers
from annotations.models import Assignment, Candidate, Judgment
from annotations.review.wording import titles_of
from projects.db.bulk import read_numbers
from projects.models import Project


def standing_comments(project: Project) -> list[int]:
    """The primary keys of commented judgments that have not been undone or corrected, newest first."""
    commented = Judgment.objects.visible(project).filter(Judgment.COMMENTED)
    latest = latest_answers(project, Judgment.objects.filter(query__in=commented.values("query")))
    # Two grades given on one screen carry the same comment.
    first_grade = Judgment.objects.filter(
        annotator=OuterRef("annotator"), key=OuterRef("key"), key__isnull=False, pk__lt=OuterRef("pk")
    )
    [written] = read_numbers(commented.filter(~Exists(first_grade)), "pk").astype(np.int64)
    return np.intersect1d(written, latest.pk)[::-1].tolist()


def sides_as_shown(project: Project, judgments: Sequence[Judgment]) -> dict[int, list[dict[str, Any]]]:
    """By judgment: the candidates on its author's screen. Sides are shuffled, so each saw their own."""
    screens = {one.pk: (one.left_id, one.right_id) for one in judgments if one.right_id}
    grades = [one for one in judgments if not one.right_id and one.key]
    assignments = Assignment.objects.filter(
        question__left__in=[one.left_id for one in grades], question__right=None
    ).exclude(key=None)
    for graded, annotator, handed_at, left, right in assignments.order_by("pk").values_list(
        "question__left", "annotator", "created_at", "left", "right"
    ):
        for one in grades:
            if (one.left_id, one.annotator_id) == (graded, annotator) and handed_at <= one.created_at:
                screens[one.pk] = left, right

    candidates = Candidate.objects.in_bulk({pk for screen in screens.values() for pk in screen if pk})
    titles = titles_of(project, list(candidates.values()))
    return {
        judgment: [
            {"letter": letter, "candidate": candidates[pk], "title": titles[pk]}
            for letter, pk in zip("AB", screen, strict=True)
            if pk
        ]
        for judgment, screen in screens.items()
    }
