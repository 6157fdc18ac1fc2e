"""The plan that needs no model and no worker: it goes round the training queries, adding a streak to each."""

import random
from collections import defaultdict
from itertools import accumulate

from django.db.models import Count, Q

from annotations.counting import Purpose
from annotations.labels import latest_answers
from annotations.models import Candidate, Judgment, Query, Queue
from annotations.queue.overlap import Item, authors_by_item
from annotations.queue.progress import queued_pairs
from annotations.queue.queueing import Pair, is_grading
from annotations.queue.spreading import most_pairs, spread_pairs
from projects.models import Project

QUERIES_A_BATCH = 20
# A batch is planned inside a request, under SQLite's one write lock, so it ends early on long lists.
CANDIDATES_A_BATCH = 5000
# How many screens someone sees of one query before the next.
STREAK = 10


def plan_plain(project: Project, queue: Queue) -> list[Pair] | None:
    """The next batch, which may be empty. None once a whole round has found nothing to ask."""
    if queue.plain_planned:
        return None
    candidates = _candidates_of(project, _next_queries(project, queue.plain_after_id))
    if not (batch := list(candidates)):
        queue.plain_planned = not queue.plain_added
        queue.plain_after_id, queue.plain_added = None, False
        return []

    queued = defaultdict(set)
    for query, left, right in queued_pairs(batch, grading=is_grading(project)):
        queued[query].add((left, right))
    answers = latest_answers(project, Judgment.objects.filter(query__in=batch))
    judged = set(authors_by_item(answers.counting_for(Purpose.OVERLAP)))

    choose = _grades if is_grading(project) else _pairs
    pairs = [(query, *item) for query in batch for item in choose(candidates[query], queued[query], judged)]
    queue.plain_after_id = batch[-1]
    queue.plain_added |= bool(pairs)
    return pairs


def _next_queries(project: Project, after: int | None) -> list[int]:
    # Twin keys are digests, so this order has nothing to do with that of a file.
    queries = Query.objects.visible(project).filter(split=Query.Split.TRAIN).order_by("twin_key", "pk")
    if after and (last := Query.objects.filter(pk=after).first()):
        queries = queries.filter(Q(twin_key__gt=last.twin_key) | Q(pk__gt=after), twin_key__gte=last.twin_key)
    return list(queries.values_list("pk", flat=True)[:QUERIES_A_BATCH])


def _candidates_of(project: Project, queries: list[int]) -> dict[int, list[int]]:
    """Those that can be asked about, for as many of the queries as fit a batch, and at least the first."""
    sizes = dict(Candidate.objects.filter(query__in=queries).values_list("query").annotate(Count("query")))
    earlier = accumulate((sizes.get(query, 0) for query in queries), initial=0)
    candidates: dict[int, list[int]] = {
        query: [] for query, rows in zip(queries, earlier, strict=False) if rows < CANDIDATES_A_BATCH
    }
    askable = Candidate.objects.published(project).filter(
        query__in=list(candidates), retired=False, query__retired=False
    )
    for query, pk in askable.values_list("query", "pk"):
        candidates[query].append(pk)
    return candidates


def _pairs(candidates: list[int], queued: set[Item], judged: set[Item]) -> list[Item]:
    count = min(STREAK, most_pairs(len(candidates)) - len(queued))
    return spread_pairs(candidates, queued | judged, count) or spread_pairs(candidates, queued, count)


def _grades(candidates: list[int], queued: set[Item], judged: set[Item]) -> list[Item]:
    unasked: list[Item] = [(pk, None) for pk in candidates if (pk, None) not in queued]
    random.shuffle(unasked)
    return ([item for item in unasked if item not in judged] or unasked)[: 2 * STREAK]
