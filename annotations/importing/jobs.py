from collections.abc import Callable

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations.importing.staging import clear_rows
from annotations.importing.uploads import KEPT_FOR, LOGS_KEPT_FOR, forget_uploads
from annotations.importing.withdrawing import withdraw
from annotations.models import Import
from projects.jobs import RunningJob, enqueue, job_kind, periodic
from projects.jobs.kinds import Work
from projects.models import Job, Project


def import_job(name: str) -> Callable[[Work], Work]:
    """Registers a kind of job that ends in an import. A project runs one of them at a time."""

    def register(work: Work) -> Work:
        def run(job: RunningJob) -> None:
            _clear_unfinished(job.project)
            work(job)

        return job_kind(name, lock="import", on_failure=_failed)(run)

    return register


def _failed(job: Job) -> None:
    for source in Import.objects.filter(job=job, status=Import.Status.STAGING):
        source.status = Import.Status.FAILED
        source.summary["error"] = job.error or "The import was cancelled."
        source.save(update_fields=["status", "summary"])


def _load(job: RunningJob) -> None:
    from annotations.importing.loading import load  # It brings polars, which only an import should pay for.

    load(job.project.imports.get(pk=job.params["import"]), job)


import_job("import")(_load)
job_kind("preview", on_failure=_failed)(_load)


@job_kind("withdraw", lane=Job.Lane.SHORT, lock="import")
def run_withdrawal(job: RunningJob) -> None:
    withdraw(job.project.imports.get(pk=job.params["import"]), job)


@job_kind("tidy-imports", lock="import", routine=True)
def tidy_imports(job: RunningJob) -> None:
    _clear_unfinished(job.project)
    for source in _with_old_uploads().filter(project=job.project):
        forget_uploads(source)
        # Its first rows served only to read the files again.
        Import.objects.filter(pk=source.pk, published_at=None).update(tables=[])


@periodic(60)
def look_for_leftovers() -> None:
    failed = Import.objects.filter(status=Import.Status.FAILED, ledger__has_key="marks")
    for project in Project.objects.filter(imports__in=failed | _with_old_uploads()).distinct():
        enqueue(project, "tidy-imports", key="leftovers")


def _clear_unfinished(project: Project) -> None:
    """Under the import lock, any rows that are being staged are those of a process that died."""
    unfinished = [Import.Status.STAGING, Import.Status.PREVIEWED, Import.Status.FAILED]
    for source in project.imports.filter(status__in=unfinished, ledger__has_key="marks"):
        clear_rows(source)


def _with_old_uploads() -> QuerySet[Import]:
    is_old_log = Q(created_at__lt=timezone.now() - LOGS_KEPT_FOR, files__0__has_key="log")
    is_old = is_old_log | Q(created_at__lt=timezone.now() - KEPT_FOR)
    old = Import.objects.filter(is_old, files__0__has_key="name")
    return old.exclude(status=Import.Status.STAGING)
