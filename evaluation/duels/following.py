"""Keeping a duel in step with the answers: its figures, its pairs in the queue, and its end."""

from copy import copy

import numpy as np
from django.utils import timezone

from annotations.labels import labels_stamp
from annotations.models import Judgment, Ranking
from annotations.queue.duel_lane import ask_for_duel, clear_duel_lane
from annotations.queue.locks import locked_queue, writers_turn
from annotations.queue.queueing import Pair
from evaluation.duels.drawing import DrawnPairs, draw
from evaluation.duels.results import Reading, Results, read_results
from evaluation.models import Duel
from projects.errors import Refusal
from projects.models import Project
from rankmath.duels.standing import FEWEST_QUERIES

# How many unanswered pairs wait in the queue, which is enough for a large team between two updates.
PAIRS_AHEAD = 500
Outcome = Duel.Outcome


def stamp_of(project: Project, labels: str | None = None) -> str:
    return f"{project.asking} {labels or labels_stamp(project)}"


def find_duel(project: Project, pk: int) -> Duel:
    """As it now stands."""
    if duel := project.duels.filter(pk=pk).first():
        return bring_up_to_date(duel)
    raise Refusal(f"There is no duel {pk} in this project.", code="not_found", status=404)


def bring_up_to_date(duel: Duel, *, may_draw: bool = False) -> Duel:
    """Gives the duel as it now stands. Drawing its pairs is a worker's job in a large project."""
    project = duel.project
    project.refresh_from_db()
    updated = copy(duel)
    updated.labels_stamp, updated.revision = stamp_of(project), project.revision
    if not duel.is_open:
        return duel if duel.revision == project.revision else _check_verdict(duel, updated)
    if duel.labels_stamp == updated.labels_stamp:
        return duel

    rankings = Ranking.objects.published(project).in_bulk([duel.ranking_id or 0, duel.against_id or 0])
    if duel.ranking_id not in rankings or duel.against_id not in rankings:
        return stop(duel, Duel.Stop.RANKING_WITHDRAWN)
    if not duel.drawn:
        if not may_draw:
            return duel
        draw(updated, rankings[duel.ranking_id], rankings[duel.against_id])
    pairs = DrawnPairs.of(updated)
    if not len(pairs):
        updated.low, updated.high, updated.outcome = _with_nothing_to_ask(updated)
        return _publish(duel, updated)
    reading = _read_far_enough(updated, pairs)
    _take_in(updated, pairs, reading)
    awaited = pairs[np.flatnonzero(reading.results.awaited)[:PAIRS_AHEAD]]
    to_ask = list(map(tuple, np.column_stack([awaited.queries, awaited.candidates]).tolist()))
    return _publish(duel, updated, to_ask, reading.graded)


def stop(duel: Duel, why: Duel.Stop = Duel.Stop.ASKED) -> Duel:
    """Stopping a duel that has ended changes nothing."""
    with writers_turn(), locked_queue(duel.project):
        still_open = Duel.objects.filter(pk=duel.pk, outcome=Outcome.OPEN)
        if still_open.update(outcome=Outcome.EXHAUSTED, stopped=why, ended_at=timezone.now()):
            _give_way(duel.project)
    duel.refresh_from_db()
    return duel


def _with_nothing_to_ask(duel: Duel) -> tuple[float, float, str]:
    """The interval and outcome of rankings that agree on every query."""
    return (0, 0, Outcome.SAME) if duel.compared_queries >= FEWEST_QUERIES else (-1, 1, Outcome.EXHAUSTED)


def _read_far_enough(duel: Duel, pairs: DrawnPairs) -> Reading:
    """Reads no further than the pairs that should be in the queue, since most duels end early."""
    count = len(Results.of(duel).values) + 2 * PAIRS_AHEAD
    while True:
        reading = read_results(duel.project, pairs[:count])
        if count >= len(pairs) or reading.results.awaited.sum() >= PAIRS_AHEAD:
            return reading
        count *= 4


def _take_in(duel: Duel, pairs: DrawnPairs, reading: Reading) -> None:
    """Sets the duel's figures and outcome."""
    course = reading.results.course(pairs)
    look, duel.outcome = course.standing(duel.margin)

    # Earlier answers are scattered all along the pairs, and wait until the duel comes to them.
    pair, judgment = reading.used.T
    is_new = judgment > _last_judgment_before(duel)
    reached = max(int(course.pairs[look]), int(pair[is_new].max(initial=-1)) + 1)
    results = Results(reading.results.values[:reached], reading.results.unjudgeable[:reached])
    duel.results, duel.unjudgeable = results.values.astype("<f8").tobytes(), results.unjudgeable.tobytes()
    duel.judgments, duel.reused = int(np.sum(pair < reached)), int(np.sum((pair < reached) & ~is_new))
    answered = np.flatnonzero(results.answered)
    duel.queries = len(np.unique(pairs.queries[answered]))
    duel.lead = float(results.values[answered].mean()) if len(answered) else 0.0
    duel.low, duel.high = min(float(course.low[look]), duel.lead), max(float(course.high[look]), duel.lead)


def _last_judgment_before(duel: Duel) -> int:
    earlier = Judgment.objects.filter(project=duel.project, created_at__lt=duel.created_at)
    return earlier.order_by("-pk").values_list("pk", flat=True).first() or 0


def _check_verdict(duel: Duel, updated: Duel) -> Duel:
    """An ended duel stays as it ended, unless answers that it rested on have been withdrawn or excluded."""
    pairs, answered = DrawnPairs.of(duel), Results.of(duel).answered
    if answered.any():
        reading = read_results(duel.project, pairs[: len(answered)])
        if np.any(answered & ~reading.results.answered):
            _take_in(updated, pairs, reading)
            if updated.is_open or duel.stopped:
                updated.outcome = Outcome.EXHAUSTED
                updated.stopped = duel.stopped or Duel.Stop.ANSWERS_WITHDRAWN
    return _publish(duel, updated)


def _publish(
    read: Duel, updated: Duel, to_ask: list[Pair] | None = None, graded: set[int] | None = None
) -> Duel:
    """Stores the update, unless someone else has changed the duel since it was read."""
    project = read.project
    with writers_turn(), locked_queue(project) as queue:
        if not Duel.objects.filter(pk=read.pk, outcome=read.outcome, labels_stamp=read.labels_stamp).exists():
            return Duel.objects.get(pk=read.pk)
        ends_now = read.is_open and not updated.is_open
        if ends_now:
            updated.ended_at = timezone.now()
        changed = [field.name for field in Duel._meta.fields if _differs(read, updated, field.attname)]
        updated.save(update_fields=changed)
        if ends_now:
            _give_way(project)
        elif to_ask:
            ask_for_duel(project, queue, to_ask, graded or set())
    return updated


def _differs(read: Duel, updated: Duel, name: str) -> bool:
    return getattr(read, name) != getattr(updated, name)


def _give_way(project: Project) -> None:
    """Takes an ended duel's pairs out of the queue. Other duels may share them, and put theirs back."""
    clear_duel_lane(project)
    project.duels.filter(outcome=Outcome.OPEN).update(labels_stamp="", rests_until=timezone.now())
