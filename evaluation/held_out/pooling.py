"""Where judging is thin: have two rankings' top results judged, blind."""

from itertools import pairwise

import numpy as np
from django.contrib.auth.models import User

from annotations.models import Ranking
from annotations.queue.held_out_plan import add_to_pools
from evaluation.held_out.relevance import Status
from evaluation.held_out.scoreboard import Named, Rankings
from evaluation.held_out.scoring import load_held_out, scores_of
from projects.errors import Refusal
from projects.jobs import RunningJob, enqueue
from projects.models import Job, Project
from rankmath.ties import mean_ranks

DEPTH = 10
POOLING = "pool_top_results"
POOLED = "Both rankings' top ten are being queued for every held-out query. Annotators will judge them blind."


def start_pooling(project: Project, ranking: Named, against: Named, user: User | None = None) -> Job:
    rankings = Rankings(project)
    # Ids freeze the choice: a ranking that later takes one of these names has another id.
    pks = sorted({rankings.find(named).pk for named in (ranking, against)} - {0})
    if not pks:
        raise Refusal("Chance has no top results. Name a ranking.")
    return enqueue(project, POOLING, {"rankings": pks}, user=user, key=str(pks))


def pool_top_results(job: RunningJob) -> None:
    """Depth first: only queries that already have judgments get the extra candidates."""
    held = load_held_out(job.project)
    index = held.index
    top = np.zeros(len(index), dtype=bool)
    for ranking in Ranking.objects.filter(project=job.project, pk__in=job.params["rankings"]):
        scores = scores_of(ranking, index)
        top |= (mean_ranks(scores, index.offsets) <= DEPTH + 0.5) & ~np.isnan(scores)
    started = ~np.isin(held.relevance.status, [Status.UNJUDGED, Status.TWIN])
    # What is judged already joins too, so that new pairs connect with the old.
    wanted = top | ~np.isnan(held.relevance.grades)
    missing = top & np.isnan(held.relevance.grades)
    candidates = {
        query: index.candidate_pks[start:end][wanted[start:end]].tolist()
        for query, (start, end), taken in zip(
            index.query_pks.tolist(), pairwise(index.offsets), started, strict=True
        )
        if taken and missing[start:end].any()
    }
    job.progress(0.5, "Queueing the top results")
    job.result.update(queries=len(candidates), added=add_to_pools(job.project, candidates))
    # A duel's answers about the new members count from now on.
    job.project.note_change()
