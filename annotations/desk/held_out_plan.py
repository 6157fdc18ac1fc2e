"""Held-out effort goes depth first: one query at a time, in a fixed pool. No model has a say in it."""

import random
from collections.abc import Collection, Mapping

from django.db.models import Exists, OuterRef

from annotations.desk.locks import locked_queue
from annotations.desk.overlap import Item
from annotations.desk.queueing import Pair, batches, is_grading
from annotations.desk.spreading import most_pairs, spread_pairs
from annotations.desk.surveying import Survey, survey
from annotations.models import Pool, Query
from projects.models import Project

POOL_SIZE = 20
# Each pass brings a pool up to this many more pairs for each candidate.
PAIRS_A_CANDIDATE = 2
MOST_PASSES = 3


def plan_held_out(project: Project) -> list[Pair] | None:
    """One pool's next questions, which may be none. None once every pool is planned to the end."""
    pool = _next_pool(project)
    if pool is None:
        return None
    query = survey(project, [pool.query_id]).get(pool.query_id, Survey([]))
    pool.candidate_ids = pool.candidate_ids or _first_members(query)
    members = sorted(set(pool.candidate_ids) & set(query.candidates))
    items: list[Item]
    if is_grading(project):
        pool.graded = True
        items = [(pk, None) for pk in random.sample(members, len(members))]
    else:
        pool.passes += 1
        items = _pairs(members, query, pool.passes)
    pool.save()
    return [(pool.query_id, *item) for item in items]


def _next_pool(project: Project) -> Pool | None:
    """A pool that is new or has grown, else a new query's, else the one that has had the fewest passes."""
    pools = Pool.objects.filter(project=project).order_by("passes", "pk")
    if waiting := (pools.filter(graded=False) if is_grading(project) else pools.filter(passes=0)).first():
        return waiting
    queries = Query.objects.visible(project).filter(retired=False)
    twin_in_training = queries.filter(split=Query.Split.TRAIN, twin_key=OuterRef("twin_key"))
    unpooled = queries.filter(~Exists(twin_in_training), split=Query.Split.TEST, pool=None)
    if query := unpooled.order_by("twin_key").first():
        return Pool(project=project, query=query)
    return None if is_grading(project) else pools.filter(passes__lt=MOST_PASSES).first()


def _first_members(query: Survey) -> list[int]:
    """Candidates that have judgments already, then others at random."""
    judged = {pk for item in query.judged for pk in item}
    shuffled = random.sample(query.candidates, len(query.candidates))
    return sorted(shuffled, key=lambda pk: pk not in judged)[:POOL_SIZE]


def _pairs(members: list[int], query: Survey, passes: int) -> list[Item]:
    inside = set(members)
    asked = {item for item in query.queued | query.judged if inside.issuperset(item)}
    target = min(passes * PAIRS_A_CANDIDATE * len(members), most_pairs(len(members)))
    newcomers = inside.difference(*asked)
    return spread_pairs(members, asked, max(target - len(asked), PAIRS_A_CANDIDATE * len(newcomers)))


def add_to_pools(project: Project, candidates: Mapping[int, Collection[int]]) -> int:
    """Adds candidates to held-out queries' pools, all by primary key. Gives how many were not in them yet."""
    added = 0
    for query_pks in batches(sorted(map(int, candidates)), 200):
        with locked_queue(project) as queue:
            queue.plan_afresh()
            pools = {pool.query_id: pool for pool in Pool.objects.filter(query__in=query_pks)}
            for query_pk in query_pks:
                pool = pools.get(query_pk) or Pool(project=project, query_id=query_pk)
                if new := sorted(set(map(int, candidates[query_pk])) - set(pool.candidate_ids)):
                    pool.candidate_ids, pool.passes, pool.graded = pool.candidate_ids + new, 0, False
                    pool.save()
                    added += len(new)
    return added
