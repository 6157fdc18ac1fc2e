"""What the queue holds, for planners and for people."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotations.models import Assignment, Judgment, Lane, Question
from annotations.models.visibility import hidden_imports
from annotations.queue.overlap import OPEN, RETIRED, has_ruling
from annotations.queue.queueing import LANES, Pair, is_grading
from projects.models import Project

# Counting further would make the overview slow, and tell nobody anything new.
MOST_COUNTED = 100_000


@dataclass(frozen=True)
class QueueProgress:
    # Questions that want another person, up to `MOST_COUNTED`. Planners add more as these run out.
    waiting: int
    # Questions that people hold now, and how many people hold any.
    out: int
    annotators_at_work: int
    # See `unjudgeable_questions`, and those of them that are no longer asked.
    unjudgeable: int
    retired: int


def open_questions(project: Project) -> QuerySet[Question]:
    """Those that want another person, of the kind that the project asks now. Gold is not among them."""
    questions = Question.objects.filter(OPEN, project=project, grading__in=[is_grading(project)])
    return _published(project, questions.exclude(lane=Lane.GOLD))


def _published(project: Project, questions: QuerySet[Question]) -> QuerySet[Question]:
    hidden = hidden_imports(project)
    if project.imports.filter(pk__in=hidden).exists():
        questions = questions.exclude(left__source__in=hidden).exclude(right__source__in=hidden)
    return questions


def assignments_in(project: Project, state: Assignment.State) -> QuerySet[Assignment]:
    return Assignment.objects.filter(annotator__in=project.annotators.values("pk"), state=state)


def held_assignments(project: Project) -> QuerySet[Assignment]:
    return assignments_in(project, Assignment.State.HELD)


def count_waiting(project: Project, reason: Judgment.Reason) -> int:
    """How many questions, planned for this reason, nobody has been handed yet."""
    return open_questions(project).filter(lane=LANES[reason], taken=0, declined=0)[:MOST_COUNTED].count()


def pending_pairs(project: Project) -> list[Pair]:
    """What will be answered soon: pairs that people hold, and those that wait ahead of the plain plan."""
    lanes = [lane for lane in Lane if Lane.PLAIN in lane.behind()]
    ahead = open_questions(project).filter(lane__in=lanes, taken=0)[:MOST_COUNTED]
    held = Question.objects.filter(~Q(lane=Lane.GOLD), pk__in=held_assignments(project).values("question"))
    return [pair for questions in (ahead, held) for pair in questions.values_list("query", "left", "right")]


def queued_pairs(query_pks: Iterable[int], *, grading: bool) -> list[Pair]:
    """Every question ever queued for these queries, answered or not."""
    questions = Question.objects.filter(query__in=[int(pk) for pk in query_pks], grading=grading)
    return list(questions.values_list("query", "left", "right"))


def others_hold_work(project: Project, annotator_pk: int) -> bool:
    """Whether something could still come to this annotator, if another's lease ran out."""
    had = Assignment.objects.filter(
        question=OuterRef("question"), annotator=annotator_pk, state__lt=Assignment.State.EXPIRED
    )
    return held_assignments(project).filter(~Exists(had), ~Q(reason=Judgment.Reason.GOLD)).exists()


def unjudgeable_questions(project: Project) -> QuerySet[Question]:
    """Those that are retired, or have had no answer but "can't judge": a small team never retires any."""
    declined = assignments_in(project, Assignment.State.DECLINED).values("question")
    answered = Assignment.objects.filter(question=OuterRef("pk"), state=Assignment.State.ANSWERED)
    questions = Question.objects.filter(RETIRED | ~Exists(answered), pk__in=declined, declined__gt=0)
    return _published(project, questions.exclude(has_ruling()))


def queue_progress(project: Project) -> QueueProgress:
    held = held_assignments(project).aggregate(
        questions=Count("question", distinct=True), people=Count("annotator", distinct=True)
    )
    return QueueProgress(
        waiting=open_questions(project)[:MOST_COUNTED].count(),
        out=held["questions"],
        annotators_at_work=held["people"],
        **unjudgeable_questions(project).aggregate(
            unjudgeable=Count("pk"), retired=Count("pk", filter=RETIRED)
        ),
    )
