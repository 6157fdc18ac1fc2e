"""Who and what a model learned from, so that it can tell when some of that no longer counts."""

from typing import TypedDict

import numpy as np
from django.db.models import Q

from annotations.counting import Purpose
from annotations.index import CandidateIndex
from annotations.labels import NOBODY, Labels
from annotations.models import ClickBlock, Import, Judgment
from projects.db.bulk import among
from training.models import ModelVersion

MOST_NAMED = 3


class Teachers(TypedDict):
    # One of each annotator's answers. Unlike their own id, it follows them when they are linked to a member.
    judgments: list[int]
    # The keys of the imports that brought training queries, answers about those, or clicks.
    imports: list[str]


def teachers_of(index: CandidateIndex, labels: Labels) -> Teachers:
    """`index` holds the training queries."""
    project, votes = index.project, labels.votes.counting_for(Purpose.TRAINING)
    annotators, first = np.unique(votes.annotator, return_index=True)
    brought = index.queries, ClickBlock.objects.visible(project), index.of_queries(project.judgments.all())
    sources = Q(*(Q(pk__in=rows.order_by().values("source")) for rows in brought), _connector=Q.OR)
    keys = project.imports.filter(sources, status=Import.Status.PUBLISHED).values_list("key", flat=True)
    return Teachers(judgments=votes.pk[first[annotators != NOBODY]].tolist(), imports=sorted(map(str, keys)))


def why_outdated(version: ModelVersion) -> str:
    """Says what it learned from that no longer counts, or nothing. Early pair sets kept no record."""
    teachers, learned = version.pair_set.teachers, f"{version.name} learned from"
    if pks := teachers.get("judgments"):
        answers = Judgment.objects.filter(pk__in=among(pks), project=version.project_id)
        people = list(answers.values_list("annotator__name", "annotator__excluded"))
        if names := sorted({name for name, excluded in people if excluded}):
            return f"{learned} {_listed(names)}, whose answers are now excluded."
        if len(people) < len(pks):
            return f"{learned} answers that have been erased."
    if keys := set(teachers.get("imports", ())):
        withdrawn = Import.objects.filter(project=version.project_id, status=Import.Status.WITHDRAWN)
        if names := [f"“{name}”" for key, name in withdrawn.values_list("key", "name") if str(key) in keys]:
            return f"{learned} {_listed(names)}, since withdrawn."
    return ""


def _listed(names: list[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
