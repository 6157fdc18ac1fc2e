"""Removing all that a hidden project holds. It can be stopped at any point, and started again."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.core.files.storage import default_storage

from annotations.queue.locks import lock_every_seat, locked_queue, writers_turn
from projects.db.bulk import delete_in_batches
from projects.jobs import RunningJob
from projects.models import Job, Project
from rankproj.deleting.files import delete_folders, forget_embeddings, stored_files
from rankproj.deleting.rows import wait_for_running, wipe_free_space
from rankproj.deleting.tables import outer_tables, project_tables


def purge(job: RunningJob) -> None:
    project = job.project
    assert project.deleting
    wait_for_running(job, project.jobs.all())
    # Pairs that are being handed out would lose their candidates halfway. No more are after this.
    with writers_turn(), locked_queue(project):
        pass
    forget_embeddings(project)
    # A file goes after its row, so the job remembers it meanwhile.
    files = {*job.params.get("files", ()), *stored_files(project)}
    Job.objects.filter(pk=job.row.pk).update(params={"files": sorted(files)})

    tables = outer_tables()
    for done, table in enumerate(tables):
        message = f"Deleting {table.model._meta.verbose_name} rows"
        delete_in_batches(table.rows_of(project), partial(job.progress, 0.8 * done / len(tables), message))
    with _emptied(job) as late_files:
        files |= late_files
    _delete(files)
    delete_folders(project)
    wipe_free_space(job)

    with _emptied(job) as late_files:
        with job.publishing():
            pass
        Project.including_hidden.filter(pk=project.pk).delete()
    _delete(late_files)


@contextmanager
def _emptied(job: RunningJob) -> Iterator[set[str]]:
    """A transaction that leaves only the project and this job. It gives the files that the rest named.

    Requests that were let in before the project was hidden may still write. The locks make them come wholly
    before it or after it, and once the project's row is gone its constraints refuse them.
    """
    project = job.project
    with writers_turn(), locked_queue(project):
        lock_every_seat(project)
        Project.including_hidden.select_for_update().get(pk=project.pk)
        files = stored_files(project)
        for table in project_tables():
            rows = table.rows_of(project)
            (rows.exclude(pk=job.row.pk) if table.model is Job else rows).delete()
        yield files


def _delete(files: set[str]) -> None:
    for name in files:
        default_storage.delete(name)
