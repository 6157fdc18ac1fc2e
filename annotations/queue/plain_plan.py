"""The plan that needs no model and no worker: round after round of the training queries, a run for each."""

import random

from django.db.models import Q

from annotations.models import Query
from annotations.queue.coverage import Survey, survey
from annotations.queue.locks import QueueState
from annotations.queue.overlap import Item
from annotations.queue.queueing import Pair, is_grading
from annotations.queue.spreading import most_pairs, spread_pairs
from projects.models import Project

QUERIES_A_BATCH = 20
# How many screens someone sees of one query before the next.
RUN = 10


def plan_plain(project: Project, queue: QueueState) -> list[Pair] | None:
    """The next batch, which may be empty. None once a whole round has found nothing to ask."""
    # Twin keys are digests, so this order has nothing to do with that of a file.
    queries = Query.objects.visible(project).filter(split=Query.Split.TRAIN).order_by("twin_key", "pk")
    if queue.plain_after:
        key, pk = queue.plain_after
        queries = queries.filter(Q(twin_key__gt=key) | Q(pk__gt=pk), twin_key__gte=key)
    batch = list(queries.values_list("twin_key", "pk")[:QUERIES_A_BATCH])
    if not batch:
        round_added, queue.plain_after, queue.plain_added = queue.plain_added, [], False
        return [] if round_added else None

    choose = _grades if is_grading(project) else _pairs
    surveys = survey(project, [pk for _, pk in batch])
    pairs = [(pk, *item) for _, pk in batch if pk in surveys for item in choose(surveys[pk])]
    queue.plain_after = list(batch[-1])
    queue.plain_added |= bool(pairs)
    return pairs


def _pairs(query: Survey) -> list[Item]:
    count = min(RUN, most_pairs(len(query.candidates)) - len(query.queued))
    fresh = spread_pairs(query.candidates, query.queued | query.judged, count)
    return fresh or spread_pairs(query.candidates, query.queued, count)


def _grades(query: Survey) -> list[Item]:
    unasked: list[Item] = [(pk, None) for pk in query.candidates if (pk, None) not in query.queued]
    random.shuffle(unasked)
    return ([item for item in unasked if item not in query.judged] or unasked)[: 2 * RUN]
