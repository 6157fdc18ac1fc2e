"""What model judges say about a duel's pairs. It is shown beside the duel, and decides nothing."""

from typing import TypedDict

import numpy as np

from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Annotator
from evaluation.duels.drawing import DrawnPairs
from evaluation.duels.report import Tally, tally
from evaluation.duels.results import by_grades, by_votes
from evaluation.models import Duel
from evaluation.report_types import Interval, bounds
from rankmath.intervals import ratio_interval


class ModelView(TypedDict):
    """The interval allows for the luck of the queries, and not for the judge's own bias."""

    name: str
    pairs: Tally
    lead: float
    lead_ci: Interval


def model_views(duel: Duel) -> list[ModelView]:
    models = Annotator.objects.visible(duel.project).filter(is_model=True, excluded=False).order_by("name")
    pairs = DrawnPairs.of(duel)
    if not models or not len(pairs):
        return []
    index = load_index(duel.project, query_pks=np.unique(pairs.queries))
    votes, rows, views = load_labels(index).votes, index.rows(pairs.candidates), []
    for judge in models:
        own = votes[votes.annotator == judge.pk]
        voted, graded = by_votes(rows, own.preferences)[0], by_grades(rows, own.grades)[0]
        values = np.where(np.isnan(voted), graded, voted)
        twins, values = pairs.twin_groups[~np.isnan(values)], values[~np.isnan(values)]
        if len(values):
            lead = ratio_interval(np.bincount(twins, values), np.bincount(twins), (-1, 1))
            interval = bounds(lead.low, lead.high)
            views.append(ModelView(name=judge.name, pairs=tally(values), lead=lead.mean, lead_ci=interval))
    return views
