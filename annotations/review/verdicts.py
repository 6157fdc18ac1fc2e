"""An admin's word on a pair or a grade: a ruling, which overrides votes, or gold, which tests annotators."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from annotations.models import Assignment, Gold, Judgment, Lane, Question, Queue, Ruling
from annotations.models.visibility import hidden_imports
from annotations.queue.locks import lock_every_seat, locked_queue
from annotations.queue.overlap import item_of, move, recount
from annotations.queue.queueing import Pair, add_questions
from annotations.queue.syncing import release, whole_screens
from projects.errors import Refusal
from projects.models import Project

Verdict = Gold | Ruling


def visible_verdicts(project: Project, kind: type[Verdict]) -> QuerySet[Verdict]:
    hidden = hidden_imports(project)
    verdicts = kind.objects.filter(project=project).exclude(left__source__in=hidden)
    verdicts = verdicts.exclude(right__source__in=hidden).order_by("-pk")
    return verdicts.select_related("query", "left", "right", "created_by")


def give_verdict(project: Project, kind: type[Verdict], pair: Pair, value: float, by: User) -> Verdict:
    """`value` is the probability that the pair's first beats its second, or else a grade."""
    query, left, right = pair
    if right is None and value > project.top_grade:
        raise Refusal(f"This project's grades go from 0 to {project.top_grade}.", code="invalid")
    item = item_of(left, right)
    with locked_queue(project) as queue:
        verdict = kind.objects.update_or_create(
            project=project,
            query_id=query,
            left_id=item[0],
            right_id=item[1],
            defaults={"value": value if item[0] == left else 1 - value, "created_by": by},
        )[0]
        if kind is Gold:
            add_questions(project, queue, [(query, *item)], Judgment.Reason.GOLD)
        else:
            _stop_asking(project, queue, verdict)
        project.note_change()
    return verdict


def remove_verdict(verdict: Verdict) -> None:
    """The votes count again. What people answered to gold stays out of training, as it always was."""
    with locked_queue(verdict.project) as queue:
        if isinstance(verdict, Gold):
            _make_ordinary(verdict.project, queue, verdict)
        verdict.delete()
        recount(verdict.project, queue, list(_question_of(verdict).values_list("pk", flat=True)))
        verdict.project.note_change()


def _question_of(verdict: Verdict) -> QuerySet[Question]:
    return Question.objects.filter(left=verdict.left_id, right=verdict.right_id)


def _stop_asking(project: Project, queue: Queue, ruling: Verdict) -> None:
    """Those who hold the question are spared it too. Gold goes on testing people."""
    pks = list(_question_of(ruling).exclude(lane=Lane.GOLD).values_list("pk", flat=True))
    lock_every_seat(project)
    held = Assignment.objects.filter(question__in=pks, state=Assignment.State.HELD)
    screens = whole_screens([one.lead_id or one.pk for one in held])
    release(project, queue, screens.filter(state=Assignment.State.HELD), Assignment.State.EXPIRED)
    recount(project, queue, pks)


def _make_ordinary(project: Project, queue: Queue, gold: Gold) -> None:
    """Answers to gold used up no overlap, so the question goes to as many people as it still lacks."""
    question = _question_of(gold)
    only_gold = question.filter(reason=Judgment.Reason.GOLD)
    only_gold.filter(assignments=None).delete()
    only_gold.update(reason=Judgment.Reason.REQUESTED)
    pks = list(question.values_list("pk", flat=True))
    move(queue, pks, Lane.RETURNED)

    lock_every_seat(project)
    as_gold = Assignment.objects.filter(question__in=pks, reason=Judgment.Reason.GOLD)
    # The other grade on a screen that has been answered stays answered.
    held = [one.lead_id or one.pk for one in as_gold.filter(state=Assignment.State.HELD)]
    release(project, queue, whole_screens(held) | as_gold, Assignment.State.OUTDATED)
