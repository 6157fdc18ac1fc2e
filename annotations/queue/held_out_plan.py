"""Held-out effort gives many queries a small pool first, and deepens the pools afterwards.

A *pool* is the candidates of a query that get judged, and a *pass* is one batch of questions about it.
A pass sees the answers to those before it, and imported rankings. No model has a say in it.
"""

import random
from collections.abc import Collection, Mapping

import numpy as np
from django.db.models import Exists, OuterRef

from annotations.counting import Purpose
from annotations.data.orders import imported_places
from annotations.index import CandidateIndex, Positions, load_index
from annotations.labels import Answers, load_labels
from annotations.models import Assignment, Pool, Query, Question, Queue
from annotations.queue.locks import locked_queue
from annotations.queue.overlap import OPEN
from annotations.queue.progress import queued_pairs
from annotations.queue.queueing import Pair, is_grading
from annotations.queue.spreading import most_pairs
from projects.db.bulk import chunks
from projects.models import Project
from rankmath.fitting import soft_targets
from rankmath.planning import tournament
from rankmath.planning.pair_draws import distinct

# A pool grows to these sizes in its first passes, and is *shallow* until it has had them all.
POOL_SIZES = (7, 13, 20)
MOST_PASSES = 9
# More queries tighten an interval faster than deeper pools do, but only deep pools allow a verdict.
MOST_SHALLOW_POOLS = 70


def plan_held_out(project: Project, queue: Queue) -> list[Pair] | None:
    """One pool's next questions, which may be none. None once every pool is planned to the end."""
    if queue.held_out_planned or (pool := _next_pool(project)) is None:
        queue.held_out_planned = True
        return None
    rng = np.random.default_rng(random.getrandbits(64))
    index = load_index(project, query_pks=[pool.query_id])
    labels = load_labels(index)
    answers = labels.ruled(labels.votes.counting_for(Purpose.RELEVANCE))
    _grow(pool, index, answers, rng)
    members = rng.permutation(np.intersect1d(pool.candidate_ids, index.candidate_pks))
    pairs: list[Pair]
    if is_grading(project):
        pool.graded = True
        pairs = [(pool.query_id, pk, None) for pk in members.tolist()]
    else:
        chosen = _next_pass(pool, index, members, answers.preferences, rng)
        pairs = [(pool.query_id, left, right) for left, right in np.sort(members[chosen]).tolist()]
    settled = not pairs and pool.passes >= len(POOL_SIZES)
    pool.passes = MOST_PASSES if settled else pool.passes + 1
    pool.save()
    return pairs


def _next_pool(project: Project) -> Pool | None:
    """One that was added to; a new one while few are shallow; a shallow one; a new one; the least judged."""
    pools = Pool.objects.filter(project=project).order_by("passes", "pk")
    shallow, grading = pools.filter(passes__lt=len(POOL_SIZES)), is_grading(project)
    if waiting := (pools.filter(graded=False) if grading else pools.filter(passes=0)).first():
        return waiting
    if shallow.count() < MOST_SHALLOW_POOLS and (new := _new_pool(project)):
        return new
    if grading:
        return shallow.first()
    questions = Question.objects.filter(query=OuterRef("query"), grading=False)
    answered = shallow.filter(
        ~Exists(questions.filter(OPEN, taken=0, declined=0)),
        ~Exists(questions.filter(assignments__state=Assignment.State.HELD)),
    )
    return answered.first() or _new_pool(project) or pools.filter(passes__lt=MOST_PASSES).first()


def _new_pool(project: Project) -> Pool | None:
    queries = Query.objects.visible(project).filter(retired=False)
    twin_in_training = queries.filter(split=Query.Split.TRAIN, twin_key=OuterRef("twin_key"))
    unpooled = queries.filter(~Exists(twin_in_training), split=Query.Split.TEST, pool=None)
    query = unpooled.order_by("twin_key").first()
    return Pool(project=project, query=query) if query else None


def _grow(pool: Pool, index: CandidateIndex, answers: Answers, rng: np.random.Generator) -> None:
    """Candidates that have judgments join first, then others by lot, with a lean to imported top results."""
    inside = np.isin(index.candidate_pks, pool.candidate_ids)
    room = min(POOL_SIZES[min(pool.passes, len(POOL_SIZES) - 1)], len(index)) - inside.sum()
    if room <= 0:
        return
    order = tournament.pool_order(imported_places(index), rng)
    order = order[~inside[order]]
    unjudged = ~np.isin(order, [answers.left, answers.right])
    newcomers = order[np.argsort(unjudged, kind="stable")][:room]
    pool.candidate_ids, pool.graded = pool.candidate_ids + index.candidate_pks[newcomers].tolist(), False


def _next_pass(
    pool: Pool, index: CandidateIndex, members: np.ndarray, votes: Answers, rng: np.random.Generator
) -> np.ndarray:
    """Pairs of positions in `members`: those that connect the pool, and those that settle its leaders."""
    position, size = Positions(members), len(members)
    voted = position(index.candidate_pks[np.column_stack([votes.left, votes.right])])
    inside = (voted >= 0).all(axis=1)
    voted, votes = voted[inside], votes[inside]
    queued = position(
        np.reshape([pair[1:] for pair in queued_pairs([pool.query_id], grading=False)], (-1, 2))
    )
    asked = distinct(np.concatenate([voted, queued[(queued >= 0).all(axis=1)]]))
    # Only votes connect: a pair that nobody could judge needs another in its place.
    links = tournament.connecting_pairs(size, voted, asked, rng)
    # Answers may still be awaited, and then their absence says nothing about the pool.
    compared = len(np.unique(asked))
    if not pool.passes or (2 * len(votes) > len(asked) and np.all(votes.value == 0.5)):
        return links
    asked = np.concatenate([asked, links])
    count = min((compared + 1) // 2, most_pairs(size) - len(asked))
    pairs = soft_targets.vote_pairs(voted[:, 0], voted[:, 1], votes.value, votes.weight)
    return np.concatenate([links, tournament.next_comparisons(size, pairs, asked, count, rng)])


def add_to_pools(project: Project, candidates: Mapping[int, Collection[int]]) -> int:
    """Adds candidates to held-out queries' pools, all by primary key. Gives how many were not in them yet."""
    added = 0
    for query_pks in chunks(sorted(map(int, candidates)), 200):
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
