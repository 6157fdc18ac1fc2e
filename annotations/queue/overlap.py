"""How many people each question is put to, and how many have it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Least

from annotations.counting import Purpose, uncounted_annotators
from annotations.labels import NOBODY, Answers, latest_answers
from annotations.models import Assignment, Judgment, Lane, Question, Queue, Ruling
from projects.db.prepared import run
from projects.models import Project

DECLINES_TO_RETIRE = 3
QUESTIONS_A_BATCH = 1000
EVERYONE = 1_000_000
OPEN = Q(taken__lt=F("wanted"))
RETIRED = Q(declined__gte=DECLINES_TO_RETIRE)
State = Assignment.State
# Two candidates' primary keys, the lower first, or one and None for a grade.
Item = tuple[int, int | None]


def item_of(left: int, right: int | None) -> Item:
    return (left, right) if right is None or left < right else (right, left)


def has_ruling() -> Q:
    """A condition on questions."""
    rulings = Ruling.objects.filter(left=OuterRef("left"))
    return Q(Exists(rulings.filter(right=OuterRef("right")))) | Q(
        Exists(rulings.filter(right=None)), right=None
    )


def wanted(project: Project) -> Case:
    """An expression for the number of people to ask."""
    most = Value(project.overlap)
    by_rule: Any
    if project.overlap_rule == Project.OverlapRule.FIXED:
        by_rule = most - F("imported")
    elif project.overlap_rule == Project.OverlapRule.DISPUTED:
        by_rule = Least(F("extra") + 2, most) - F("imported")
    else:
        # No number of people was asked for, so a pair with imported votes is still worth asking once.
        by_rule = Case(When(draw__lt=project.overlap_share, then=most), default=Least(F("extra") + 1, most))
    return Case(
        When(RETIRED, then=0),
        When(lane=Lane.GOLD, then=EVERYONE),
        # A ruling overrides whatever anyone would answer.
        When(has_ruling(), then=0),
        When(overlap__isnull=False, then=F("overlap") - F("imported")),
        default=by_rule,
        output_field=Question._meta.get_field("wanted"),
    )


def overlap_settings(project: Project) -> str:
    return f"{project.overlap_rule} {project.overlap} {project.overlap_share}"


def follow_overlap(project: Project, queue: Queue) -> None:
    """Begins to apply the project's overlap, if it has changed. The queue must be locked."""
    settings = overlap_settings(project)
    if settings != queue.overlap_settings:
        queue.overlap_settings, queue.overlap_next_id = settings, None
        queue.epoch += 1
        queue.plan_afresh()
        apply_overlap(project, queue)


def apply_overlap(project: Project, queue: Queue) -> None:
    """Takes the project's overlap to the next batch of its questions. The queue must be locked."""
    rest = Question.objects.filter(project=project, pk__gte=queue.overlap_next_id or 0)
    following = rest.order_by("pk").values_list("pk", flat=True)[QUESTIONS_A_BATCH:].first()
    batch = rest if following is None else rest.filter(pk__lt=following)
    batch.exclude(wanted=wanted(project)).update(wanted=wanted(project))
    queue.overlap_next_id = following
    if following is None:
        queue.epoch += 1


def counted_assignments(project: Project) -> QuerySet[Assignment]:
    return Assignment.objects.exclude(annotator__in=uncounted_annotators(project, Purpose.OVERLAP))


def _people(project: Project, *states: State) -> Coalesce:
    assignments = counted_assignments(project).filter(question=OuterRef("pk"), state__in=states)
    return Coalesce(Subquery(assignments.values("question").annotate(n=Count("pk")).values("n")), 0)


def recount(project: Project, queue: Queue, question_pks: Collection[int]) -> None:
    """Brings questions in line with their assignments. Any that gain room go to the front of the queue."""
    questions = Question.objects.filter(pk__in=question_pks)
    room = questions.annotate(room=F("wanted") - F("taken")).order_by("query", "pk")
    before = dict(room.values_list("pk", "room"))
    questions.update(
        taken=_people(project, State.HELD, State.ANSWERED), declined=_people(project, State.DECLINED)
    )
    questions.update(wanted=wanted(project))
    after = room.filter(OPEN).exclude(lane=Lane.GOLD).values_list("pk", "room")
    move(queue, [pk for pk, left in after if left > before[pk]], Lane.RETURNED)


def move(queue: Queue, question_pks: Collection[int], lane: Lane) -> None:
    """Puts questions at the end of a lane, where every annotator's cursor has yet to pass."""
    for pk, position in zip(question_pks, queue.next_positions(lane, len(question_pks)), strict=True):
        run(
            "UPDATE annotations_question SET lane = %s, position = %s WHERE id = %s", lane.value, position, pk
        )


def note_imported_answers(project: Project, questions: QuerySet[Question]) -> None:
    """Counts answers that did not come through the queue, and keeps their authors from being asked."""
    questions = questions.exclude(reason=Judgment.Reason.CHANGED)
    answers = latest_answers(project, Judgment.objects.filter(query__in=questions.values("query")))
    authors, counted_authors = (
        authors_by_item(answers),
        authors_by_item(answers.counting_for(Purpose.OVERLAP)),
    )

    assignments = Assignment.objects.filter(question__in=questions.values("pk"))
    assignments.filter(state=State.IMPORTED).delete()
    asked = set(assignments.exclude(key=None).values_list("question", "annotator"))
    marks, by_count = [], defaultdict(list)
    for pk, query, left, right, known in questions.values_list("pk", "query", "left", "right", "imported"):
        marks += [
            Assignment(question_id=pk, annotator_id=who, state=State.IMPORTED, query_id=query, left_id=left)
            for who in authors[left, right]
            if who != NOBODY and (pk, who) not in asked
        ]
        count = sum((pk, who) not in asked for who in counted_authors[left, right])
        if count != known:
            by_count[count].append(pk)
    Assignment.objects.bulk_create(marks, ignore_conflicts=True)
    for count, pks in by_count.items():
        Question.objects.filter(pk__in=pks).update(imported=count)


def authors_by_item(answers: Answers) -> dict[Item, list[int]]:
    """Who gave each vote or grade, for answers whose candidates are primary keys."""
    authors, answers = defaultdict(list), answers[~np.isnan(answers.value)]
    for left, right, who in np.column_stack([answers.left, answers.right, answers.annotator]).tolist():
        authors[item_of(left, right if right >= 0 else None)].append(who)
    return authors


def has_majority(values: Iterable[float], *, grading: bool) -> bool:
    """Whether more than half give the same grade, or favour the same side."""
    answers = Counter(value if grading else (value > 0.5) - (value < 0.5) for value in values)
    return 2 * max(answers.values(), default=1) > answers.total()


def ask_again_where_disputed(project: Project, question_pks: Collection[int]) -> None:
    """Wants one more opinion on each question that all have answered with no majority. Then `recount`."""
    answered = Question.objects.filter(pk__in=question_pks, overlap=None, taken__gte=F("wanted")).exclude(
        assignments__state=State.HELD
    )
    for question in answered.filter(extra__lt=project.overlap - 2):
        ends = [question.left_id, question.right_id]
        about = Q(right=None) if question.grading else Q(right__in=ends)
        judgments = Judgment.objects.filter(about, query=question.query_id, left__in=ends)
        answers = latest_answers(project, judgments).counting_for(Purpose.OVERLAP)
        values = np.where(answers.left == question.left_id, answers.value, 1 - answers.value)
        values = values[~np.isnan(values)]
        if len(values) >= question.extra + 2 and not has_majority(values.tolist(), grading=question.grading):
            Question.objects.filter(pk=question.pk).update(
                extra=len(values) - 1, reason=Judgment.Reason.DISPUTED
            )
