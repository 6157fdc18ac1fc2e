"""What a planner needs to know of a few queries: their candidates, and what has been asked or judged."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from annotations.counting import Purpose
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.queue.overlap import Item, item_of
from annotations.queue.progress import queued_pairs
from annotations.queue.queueing import is_grading
from projects.models import Project


@dataclass
class Survey:
    """Of one query, in the way that the project asks: pairs, or single candidates when grading."""

    candidates: list[int]
    queued: set[Item] = field(default_factory=set)
    judged: set[Item] = field(default_factory=set)


def survey(project: Project, query_pks: Iterable[int]) -> dict[int, Survey]:
    """By primary key. A query with no visible candidates is left out."""
    index = load_index(project, query_pks=query_pks)
    queries, candidates = index.query_pks.tolist(), index.candidate_pks.tolist()
    surveys = {
        query: Survey(candidates[start:end])
        for query, (start, end) in zip(queries, pairwise(index.offsets.tolist()), strict=True)
    }
    for query, left, right in queued_pairs(queries, grading=is_grading(project)):
        surveys[query].queued.add((left, right))
    votes = load_labels(index).votes.counting_for(Purpose.OVERLAP)
    votes = votes.grades if is_grading(project) else votes.preferences
    for left, right in zip(votes.left.tolist(), votes.right.tolist(), strict=True):
        item = item_of(candidates[left], candidates[right] if right >= 0 else None)
        surveys[queries[index.query_of_row[left]]].judged.add(item)
    return surveys
