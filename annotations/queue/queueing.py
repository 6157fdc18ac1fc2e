"""Putting questions in the queue, and taking them out again."""

import random
from collections.abc import Collection, Iterable, Iterator, Sequence

from django.db.models import F, Q

from annotations.models import Assignment, Candidate, Judgment, Lane, Question, Queue
from annotations.queue.locks import lock_every_seat, locked_queue
from annotations.queue.overlap import (
    OPEN,
    Item,
    follow_overlap,
    item_of,
    move,
    note_imported_answers,
    recount,
    wanted,
)
from projects.db.bulk import chunks, insert_rows
from projects.models import Project

Reason = Judgment.Reason
# The primary keys of a query and of two of its candidates. To have one candidate graded, the last is None.
Pair = tuple[int, int, int | None]

QUESTIONS_A_TRANSACTION = 1000
LANES = {
    Reason.PLANNED: Lane.PLAIN,
    Reason.GUIDED: Lane.GUIDED,
    Reason.DISPUTED: Lane.GUIDED,
    Reason.HELD_OUT: Lane.HELD_OUT,
    Reason.REQUESTED: Lane.REQUESTED,
    Reason.CHANGED: Lane.REQUESTED,
    Reason.AUDIT: Lane.REQUESTED,
    Reason.DOUBTED: Lane.REQUESTED,
    Reason.DUEL: Lane.DUEL,
    Reason.GOLD: Lane.GOLD,
}


def is_grading(project: Project) -> bool:
    return project.asking == Project.Asking.GRADE


def as_asked(project: Project, pairs: Iterable[Pair]) -> list[Pair]:
    """Pairs as this project asks them: grading makes two questions of each. A query's are kept together."""
    by_query: dict[int, dict[Item, None]] = {}
    for query, left, right in pairs:
        items = by_query.setdefault(int(query), {})
        if is_grading(project):
            items.update(
                {(int(candidate), None): None for candidate in (left, right) if candidate is not None}
            )
        elif right is not None and left != right:
            items[item_of(int(left), int(right))] = None
    return [(query, *item) for query, items in by_query.items() for item in items]


def _in_batches(project: Project, pairs: Iterable[Pair]) -> Iterator[Sequence[Pair]]:
    return chunks(as_asked(project, pairs), QUESTIONS_A_TRANSACTION)


def queue_pairs(
    project: Project, pairs: Iterable[Pair], reason: Reason, *, overlap: int | None = None
) -> int:
    """Queues pairs in short transactions, and gives how many of their questions now wait for someone.

    A pair that was queued before is not asked again, unless `overlap` asks for more people than it had.
    """
    waiting = 0
    for batch in _in_batches(project, pairs):
        with locked_queue(project) as queue:
            waiting += add_questions(project, queue, batch, reason, overlap=overlap)
    return waiting


def add_questions(
    project: Project, queue: Queue, pairs: Sequence[Pair], reason: Reason, *, overlap: int | None = None
) -> int:
    """`queue_pairs` for a caller that holds the lock, with pairs that have been through `as_asked`."""
    follow_overlap(project, queue)
    lane, known = LANES[reason], find_questions(pairs)
    new = [pair for pair in pairs if pair[1:] not in known]
    rows = [
        (*pair, pair[2] is None, position, random.random())
        for pair, position in zip(new, queue.next_positions(lane, len(new)), strict=True)
    ]
    names = ["query", "left", "right", "grading", "position", "draw"]
    insert_rows(Question, names, rows, project=project, reason=reason, lane=lane, overlap=overlap)

    everything = find_questions(pairs)
    added = Question.objects.filter(pk__in=[everything[pair[1:]] for pair in new])
    note_imported_answers(project, added)
    added.update(wanted=wanted(project))
    if known:
        _raise_priority(project, queue, list(known.values()), reason, overlap)
    return Question.objects.filter(OPEN, pk__in=everything.values()).count()


def find_questions(pairs: Sequence[Pair]) -> dict[Item, int]:
    """The primary keys of those that have been queued, in the order given."""
    questions = Question.objects.filter(left__in={left for _, left, _ in pairs})
    found: dict[Item, int] = {
        (left, right): pk for pk, left, right in questions.values_list("pk", "left", "right")
    }
    return {pair[1:]: found[pair[1:]] for pair in pairs if pair[1:] in found}


def _raise_priority(
    project: Project, queue: Queue, pks: list[int], reason: Reason, overlap: int | None
) -> None:
    lane = LANES[reason]
    questions = Question.objects.filter(pk__in=pks).exclude(lane=Lane.GOLD)
    if overlap is not None:
        questions.update(overlap=overlap)
        questions.update(wanted=wanted(project))
    # Gold keeps its reason, for when it is an ordinary question again.
    new_reason = F("reason") if lane == Lane.GOLD else reason
    if lane != Lane.GOLD:
        # What only a duel wanted would leave the queue when the duel ends.
        for_a_duel = questions.filter(reason=Reason.DUEL, lane=Lane.DUEL, taken=0)
        for_a_duel.update(reason=reason)
        questions = questions.filter(OPEN) if overlap else questions.filter(OPEN, lane__in=lane.behind())
    moved = set(questions.values_list("pk", flat=True))
    move(queue, [pk for pk in pks if pk in moved], lane)
    Question.objects.filter(pk__in=moved).update(reason=new_reason, wanted=wanted(project))


def ask_one_more(project: Project, pairs: Iterable[Pair], reason: Reason = Reason.DISPUTED) -> None:
    """Asks one more person about pairs that nobody is waiting on, within the project's overlap."""
    for batch in _in_batches(project, pairs):
        with locked_queue(project) as queue:
            settled = Question.objects.filter(~OPEN, pk__in=find_questions(batch).values())
            pks = list(settled.filter(extra__lt=project.overlap).values_list("pk", flat=True))
            Question.objects.filter(pk__in=pks).update(extra=F("extra") + 1, reason=reason)
            recount(project, queue, pks)
            add_questions(project, queue, batch, reason)


def judge_again(project: Project, candidate_pks: Collection[int]) -> int:
    """Asks again all that was judged about these candidates, whose documents have changed.

    Those who answered before may be asked too; their new answer replaces the old. Gives the number queued.
    """
    judged: set[Pair] = set()
    for changed in chunks(sorted(map(int, candidate_pks))):
        judgments = Judgment.objects.published(project).filter(
            Q(left__in=changed) | Q(right__in=changed),
            query__in=Candidate.objects.filter(pk__in=changed).values("query"),
        )
        judged.update(judgments.values_list("query", "left", "right"))
    if is_grading(project):
        stale = set(candidate_pks)
        judged = {(query, pk, None) for query, *sides in judged for pk in stale.intersection(sides)}

    waiting = 0
    for batch in _in_batches(project, sorted(judged, key=lambda pair: pair[:2])):
        with locked_queue(project) as queue:
            questions = Question.objects.filter(pk__in=find_questions(batch).values()).exclude(lane=Lane.GOLD)
            pks = list(questions.values_list("pk", flat=True))
            lock_every_seat(project)
            Assignment.objects.filter(question__in=pks).update(state=Assignment.State.OUTDATED)
            Question.objects.filter(pk__in=pks).update(reason=Reason.CHANGED, imported=0, extra=0)
            recount(project, queue, pks)
            waiting += add_questions(project, queue, batch, Reason.CHANGED)
    return waiting
