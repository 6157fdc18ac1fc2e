"""The log of changes to candidates, and the computed rankings that have yet to follow them.

A model's or a baseline's ranking is *behind* from a change until a `rescore` job has scored what changed.
Nobody is given its scores meanwhile, since a candidate with no score would pass for one that it omits.
A *shelved* ranking stays behind until someone asks for it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from annotations.models import CandidateChange, Import, Ranking
from projects.errors import Refusal
from projects.jobs import StartAgain, enqueue
from projects.jobs.inline import running_jobs_here
from projects.models import Job, Project

# The kind of job that `training` provides.
RESCORE = "rescore"
_NO_BEARING_ON_SCORES = {"judgments", "annotators", "searches", "logged_rows"}

Result = TypeVar("Result")


class Unscored(Refusal):
    def __init__(self, ranking: Ranking) -> None:
        message = f"{ranking.name} has yet to score new or changed candidates. Ask again in a minute."
        super().__init__(message, code="unscored", status=409)
        self.ranking = ranking


def note_import(source: Import) -> None:
    """Call it in the transaction that publishes or withdraws the import."""
    brought = {name for name, count in source.summary.get("counts", {}).items() if count}
    if source.status != Import.Status.PUBLISHED:
        note_candidates_changed(source.project)
    elif brought - _NO_BEARING_ON_SCORES:
        note_candidates_changed(source.project, source=source)
    elif brought:
        source.project.note_change()


def note_candidates_changed(project: Project, source: Import | None = None, query: int | None = None) -> None:
    """Call it in the transaction that makes the change."""
    project.note_change()
    project.candidate_changes.create(revision=project.revision, source=source, query_id=query)
    if rankings_behind().filter(project=project).exists():
        _queue_rescoring(project)


def last_change(project: Project) -> int:
    """Read it before the candidates, and it is the `scored_revision` of scores computed from them."""
    return project.candidate_changes.aggregate(last=Max("revision"))["last"] or 0


def rankings_behind() -> QuerySet[Ranking]:
    later = CandidateChange.objects.filter(
        project=OuterRef("project"), revision__gt=OuterRef("scored_revision")
    )
    return Ranking.objects.filter(Exists(later), scored_revision__isnull=False, shelved=False)


def unshelve(ranking: Ranking | None) -> None:
    shelved = Ranking.objects.filter(pk=ranking.pk if ranking else 0, shelved=True)
    if ranking and shelved.update(shelved=False, asked_for_at=timezone.now()):
        _queue_rescoring(ranking.project)


def rescoring_job(project: Project) -> Job:
    """The job that is scoring, or the one that just failed to, or else a new one."""
    jobs = project.jobs.filter(kind=RESCORE)
    job = jobs.filter(status__in=Job.UNFINISHED).first() or jobs.last()
    if job is None or job.status == Job.Status.DONE or job.has_rested:
        return _queue_rescoring(project)
    return job


def finish_rescoring(project: Project) -> None:
    """In this process, so never during a request."""
    if rankings_behind().filter(project=project).exists():
        with running_jobs_here():
            _queue_rescoring(project)


def once_scored(project: Project, read: Callable[[], Result]) -> Result:
    """Calls `read`, with whatever rescoring it needs done in this process."""
    while True:
        finish_rescoring(project)
        with suppress(Unscored):
            return read()


@contextmanager
def start_again_if_withdrawn(project: Project) -> Iterator[None]:
    """For a job's long reads, which a withdrawal would leave with some of an import's rows and not others."""
    withdrawals = project.candidate_changes.filter(source=None, query=None)
    before = withdrawals.count()
    try:
        yield
    except Exception:
        if withdrawals.count() == before:
            raise
    if withdrawals.count() != before:
        raise StartAgain


def _queue_rescoring(project: Project) -> Job:
    return enqueue(project, RESCORE, key="follows")
