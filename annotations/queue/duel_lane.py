"""The lane of pairs that duels wait on. It goes ahead of other work, and asks one person about each pair."""

from collections.abc import Collection, Sequence

from django.db.models import F

from annotations.models import Judgment, Lane, Question, Queue
from annotations.queue.overlap import OPEN, move, wanted
from annotations.queue.queueing import Pair, add_questions, as_asked, find_questions
from projects.db.bulk import chunks
from projects.models import Project

DUEL = Judgment.Reason.DUEL
# Among this many pairs, those of one query are asked together. More would hold up the duel's next figures.
PAIRS_REORDERED = 60


def ask_for_duel(project: Project, queue: Queue, pairs: Sequence[Pair], graded: Collection[int]) -> None:
    """Sees that these pairs wait in the lane. Candidates that are `graded` are not graded again."""
    in_order = dict.fromkeys(
        one for some in chunks(pairs, PAIRS_REORDERED) for one in as_asked(project, some)
    )
    needed = [(query, left, right) for query, left, right in in_order if right or left not in graded]
    known = find_questions(needed)
    new = [pair for pair in needed if pair[1:] not in known]
    if new:
        add_questions(project, queue, new, DUEL, overlap=1)
    pks = find_questions(needed)
    unasked = Question.objects.filter(pk__in=pks.values(), taken=0, declined=0).exclude(lane=Lane.GOLD)

    # What waits in a later lane is brought forward, and keeps its reason.
    joining = set(unasked.filter(OPEN, lane__in=Lane.DUEL.behind()).values_list("pk", flat=True))
    # Answers from a file have used up these questions' overlap, yet the duel cannot use them.
    if used_up := set(unasked.exclude(OPEN).values_list("pk", flat=True)):
        Question.objects.filter(pk__in=used_up).update(overlap=F("imported") + 1, reason=DUEL)
        Question.objects.filter(pk__in=used_up).update(wanted=wanted(project))
    if joining := joining | used_up:
        # The new ones are placed again among them, since the duel needs its answers in order.
        move(queue, [pk for item, pk in pks.items() if pk in joining or item not in known], Lane.DUEL)


def clear_duel_lane(project: Project) -> None:
    """Takes out what was queued for duels alone, and nobody was handed. The queue must be locked."""
    # Naming both kinds of question lets the database use the index of open ones.
    waiting = Question.objects.filter(OPEN, project=project, grading__in=[True, False], lane=Lane.DUEL)
    waiting.filter(reason=DUEL, assignments=None).delete()
