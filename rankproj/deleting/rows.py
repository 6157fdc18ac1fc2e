"""Leaving no copy of deleted rows: in the hands of another job, or in SQLite's files."""

import time

from django.db import connection
from django.db.models import QuerySet

from annotations.queue.locks import writers_turn
from projects.errors import Refusal
from projects.jobs import RunningJob
from projects.jobs.scheduler import recover_abandoned
from projects.models import Job

SECONDS_FOR_READERS = 20
PAUSE_SECONDS = 0.2


def wait_for_running(job: RunningJob, others: QuerySet[Job]) -> None:
    """What a job has read, it may yet write somewhere."""
    while others.filter(status=Job.Status.RUNNING).exclude(pk=job.row.pk).exists():
        job.progress(0, "Waiting for other jobs to stop")
        recover_abandoned()
        time.sleep(PAUSE_SECONDS)


def wipe_free_space(job: RunningJob) -> None:
    """SQLite keeps deleted rows in free pages, in gaps within pages, and in its write-ahead log."""
    if connection.vendor != "sqlite":
        return
    job.progress(0.9, "Rewriting the database file")
    # While a reader holds the log, a rewrite would only make it as large as the database.
    _empty_log()
    with writers_turn(), connection.cursor() as cursor:
        cursor.execute("VACUUM")
    _empty_log()


def _empty_log() -> None:
    deadline = time.monotonic() + SECONDS_FOR_READERS
    with connection.cursor() as cursor:
        (usual_wait,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        # Writers are kept out for as long as a checkpoint waits.
        cursor.execute("PRAGMA busy_timeout = 50")
        try:
            while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise Refusal(
                        "The rows are deleted, but a long download or backup keeps SQLite from wiping their "
                        "space. The server tries again by itself."
                    )
                time.sleep(PAUSE_SECONDS)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait:d}")
