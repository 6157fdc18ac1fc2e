"""An admin's word on a pair or a grade: a ruling, which overrides votes, or gold, which tests annotators."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from annotations.models import Gold, Judgment, Lane, Question, Ruling
from annotations.models.visibility import hidden_imports
from annotations.queue.locks import locked_queue
from annotations.queue.overlap import item_of
from annotations.queue.queueing import Pair, add_questions
from projects.models import Project
from projects.web.errors import Refusal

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
        project.note_change()
    return verdict


def remove_verdict(verdict: Verdict) -> None:
    """The votes count again. What people answered to gold stays out of training, as it always was."""
    with locked_queue(verdict.project):
        if isinstance(verdict, Gold):
            question = Question.objects.filter(left=verdict.left_id, right=verdict.right_id)
            question.filter(assignments=None).delete()
            question.update(lane=Lane.REQUESTED, reason=Judgment.Reason.REQUESTED, overlap=0, wanted=0)
        verdict.delete()
        verdict.project.note_change()
