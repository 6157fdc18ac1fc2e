"""Reading just enough of a project's training side, however large it is."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import Count, QuerySet

from annotations.index import CandidateIndex, load_index
from annotations.models import Candidate, Judgment, Query
from annotations.queue.queueing import Pair
from projects.models import Project
from rankmath import groups
from rankmath.fitting.scaling import fit_scaling
from rankmath.planning import guided
from training.features import FeatureMatrix


def sample_queries(project: Project, pending: Sequence[Pair] = ()) -> tuple[CandidateIndex, int]:
    """The best judged training queries and some others, and about how many judgments all of them have."""
    queries = (
        Query.objects.visible(project)
        .filter(split=Query.Split.TRAIN, retired=False)
        .order_by("twin_key", "pk")
    )
    pks = list(queries.values_list("pk", flat=True))

    def count(rows: QuerySet[Any]) -> Counter[int]:
        # Hidden rows are counted too, so that the index on `query` is all that is read.
        own = rows.filter(query__in=queries.order_by().values("pk"))
        return Counter(dict(own.values_list("query").annotate(Count("query")).order_by()))

    sizes, judged = count(Candidate.objects.all()), count(Judgment.objects.all())
    answers = judged + Counter(query for query, _, _ in pending)
    chosen = guided.queries_to_read(
        np.array([sizes[pk] for pk in pks]), np.array([answers[pk] for pk in pks]), seed=judged.total()
    )
    return load_index(project, query_pks=np.array(pks)[chosen].tolist()), judged.total()


def order_to_lean_on(matrix: FeatureMatrix) -> np.ndarray | None:
    """The sum of the imported rankings and retrieval scores, if there are any, each on the same scale."""
    scores = matrix.values[:, matrix.recipe.retrieval]
    if not scores.size:
        return None
    # A candidate that a retriever left out is among its worst.
    scores = np.where(np.isnan(scores), np.fmin.reduce(scores, axis=0), scores)
    return fit_scaling(scores).apply(scores, groups.offsets_of([len(scores)])).sum(axis=1)
