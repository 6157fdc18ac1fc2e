"""Answers and candidates in a few words, for the review pages."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.utils.text import Truncator

from annotations.data.shown_content import current_contents, shown_fields
from annotations.models import Candidate
from projects.models import Project

VOTE_WORDS = {1.0: "Left", 0.75: "Left, slightly", 0.5: "Tie", 0.25: "Right, slightly", 0.0: "Right"}


def answer_words(value: float, *, grading: bool) -> str:
    return f"Grade {value:g}" if grading else VOTE_WORDS.get(value, f"{value:.0%} left")


def tally_words(answers: Iterable[tuple[float, int]], *, grading: bool) -> list[tuple[str, int]]:
    """From left to right, or from the lowest grade."""
    counts: Counter[str] = Counter()
    for value, count in sorted(answers, reverse=not grading):
        counts[answer_words(value, grading=grading)] += count
    return list(counts.items())


def titles_of(project: Project, candidates: list[Candidate]) -> dict[int, str]:
    """By primary key: the start of the first shown text, else the id."""
    texts = [name for name, kind, _ in shown_fields(project) if kind in ("text", "markdown")]
    titles = {}
    for candidate in current_contents(project, candidates):
        values = [candidate.document.get(name) for name in texts]
        text = next((value for value in values if value and isinstance(value, str)), candidate.doc_id)
        titles[candidate.pk] = Truncator(text).chars(70)
    return titles


def add_titles(project: Project, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Gives each row `titles` for its `left` and `right`."""
    titles = titles_of(project, [row[side] for row in rows for side in ("left", "right") if row[side]])
    for row in rows:
        row["titles"] = [titles[row[side].pk] for side in ("left", "right") if row[side]]
    return rows
