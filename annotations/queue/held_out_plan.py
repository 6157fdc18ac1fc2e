"""Held-out effort goes depth first: few queries, each in a fixed pool that is judged in passes.

A pass sees the answers to those before it, and imported rankings. No model has a say in it.
"""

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
from annotations.queue.spreading import most_pairs, spread_pairs
from projects.db.bulk import chunks
from projects.models import Project
from rankmath.fitting import soft_targets
from rankmath.planning import tournament
from rankmath.planning.pair_draws import distinct

POOL_SIZE = 20
# The first pass gives a pool a pair for each candidate, and each later one half as many. It gets this many
# before the next query is started, and the most once all held-out queries have had theirs.
FIRST_PASSES, MOST_PASSES = 2, 9


def plan_held_out(project: Project, queue: Queue) -> list[Pair] | None:
    """One pool's next questions, which may be none. None once every pool is planned to the end."""
    if queue.held_out_planned or (pool := _next_pool(project)) is None:
        queue.held_out_planned = True
        return None
    rng, grading = np.random.default_rng(), is_grading(project)
    index = load_index(project, query_pks=[pool.query_id])
    labels = load_labels(index)
    answers = labels.ruled(labels.votes.counting_for(Purpose.RELEVANCE))
    pool.candidate_ids = pool.candidate_ids or _first_members(index, answers, rng)
    members = rng.permutation(np.intersect1d(pool.candidate_ids, index.candidate_pks))
    pairs: list[Pair]
    if grading:
        pool.graded = True
        pairs = [(pool.query_id, pk, None) for pk in members.tolist()]
    else:
        chosen = _next_pass(pool, index, members, answers.preferences, rng)
        pool.passes = pool.passes + 1 if len(chosen) or not pool.passes else MOST_PASSES
        pairs = [(pool.query_id, left, right) for left, right in np.sort(members[chosen]).tolist()]
    pool.save()
    return pairs


def _next_pool(project: Project) -> Pool | None:
    """A pool that is new, has grown or has its answers in; else a new query's; else the least judged."""
    pools = Pool.objects.filter(project=project).order_by("passes", "pk")
    if is_grading(project):
        return pools.filter(graded=False).first() or _new_pool(project)
    questions = Question.objects.filter(query=OuterRef("query"), grading=False)
    answered = pools.filter(
        ~Exists(questions.filter(OPEN, taken=0, declined=0)),
        ~Exists(questions.filter(assignments__state=Assignment.State.HELD)),
    )
    return (
        pools.filter(passes=0).first()
        or answered.filter(passes__lt=FIRST_PASSES).first()
        or _new_pool(project)
        or pools.filter(passes__lt=MOST_PASSES).first()
    )


def _new_pool(project: Project) -> Pool | None:
    queries = Query.objects.visible(project).filter(retired=False)
    twin_in_training = queries.filter(split=Query.Split.TRAIN, twin_key=OuterRef("twin_key"))
    unpooled = queries.filter(~Exists(twin_in_training), split=Query.Split.TEST, pool=None)
    query = unpooled.order_by("twin_key").first()
    return Pool(project=project, query=query) if query else None


def _first_members(index: CandidateIndex, answers: Answers, rng: np.random.Generator) -> list[int]:
    """Candidates that have judgments already, then others by lot, with a lean to imported top results."""
    order = tournament.pool_order(imported_places(index), rng)
    unjudged = ~np.isin(order, [answers.left, answers.right])
    return index.candidate_pks[order[np.argsort(unjudged, kind="stable")][:POOL_SIZE]].tolist()


def _next_pass(
    pool: Pool, index: CandidateIndex, members: np.ndarray, votes: Answers, rng: np.random.Generator
) -> np.ndarray:
    """Pairs of positions in `members`."""
    position, size = Positions(members), len(members)
    voted = position(index.candidate_pks[np.column_stack([votes.left, votes.right])])
    inside = (voted >= 0).all(axis=1)
    voted, votes = voted[inside], votes[inside]
    queued = position(
        np.reshape([pair[1:] for pair in queued_pairs([pool.query_id], grading=False)], (-1, 2))
    )
    asked = distinct(np.concatenate([voted, queued[(queued >= 0).all(axis=1)]]))

    if not pool.passes:
        newcomers = size - len(np.unique(asked))
        compared = [(a, b) for a, b in asked.tolist()]
        first = spread_pairs(range(size), compared, max(size - len(asked), newcomers))
        return np.array(first, np.int64).reshape(-1, 2)
    if size < 2 or _shows_no_order(votes, size):
        return asked[:0]
    count = min((size + 1) // 2, most_pairs(size) - len(asked))
    pairs = soft_targets.vote_pairs(voted[:, 0], voted[:, 1], votes.value, votes.weight)
    return tournament.next_comparisons(size, pairs, asked, count, rng)


def _shows_no_order(votes: Answers, size: int) -> bool:
    """Whether a pass found only ties, or mostly nothing relevant. Such a query gets no NDCG."""
    return len(votes) >= max(size - 1, 1) and bool(np.all(votes.value == 0.5) or votes.neither.mean() > 0.5)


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
