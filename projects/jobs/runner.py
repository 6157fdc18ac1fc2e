"""One job's life: claim, heartbeat, progress, and an ending that is written once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, IntegrityError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from projects.errors import DISK_FULL, Refusal, is_disk_full
from projects.jobs.dispatch import waits_for_lock
from projects.jobs.kinds import job_kinds
from projects.jobs.processes import this_process
from projects.jobs.queueing import enqueue, in_command
from projects.models import Job, Project

HEARTBEAT_SECONDS = 10
PROGRESS_SECONDS = 0.5
OUTAGE_SECONDS = 30
MAX_ATTEMPTS = 3

Listener = Callable[[float, str], None]
logger = logging.getLogger(__name__)


class Interrupted(BaseException):
    """The job was cancelled, or given to another process. Work must let this pass."""


class StartAgain(Exception):
    """What the work was reading has changed under it."""


class RunningJob:
    """What a job's work is handed."""

    def __init__(self, row: Job, listener: Listener | None) -> None:
        self.row = row
        self.project = row.project
        self.params: dict[str, Any] = row.params
        self.result: dict[str, Any] = {}
        self.published = False
        self._listener = listener
        self._reported_at = 0.0

    def progress(self, fraction: float, message: str) -> None:
        """Says how far the whole chain has come. Cheap to call often, and where cancelling takes effect."""
        if self._listener:
            self._listener(fraction, message)
        if time.monotonic() - self._reported_at >= PROGRESS_SECONDS:
            self._update(progress=fraction, message=message)
            self._reported_at = time.monotonic()

    def then(self, kind: str, params: dict[str, Any] | None = None) -> Job:
        """Queues a further step. Call it while publishing, so that a repeated job doesn't queue it twice."""
        step = enqueue(self.project, kind, params, user=self.row.created_by, step_of=self.row)
        Job.objects.filter(pk=step.pk).update(progress=self.row.progress)
        return step

    def is_last_of_its_kind(self) -> bool:
        """While publishing: whether the chain's other steps of this kind are done. True for exactly one."""
        # Writing the first job's row makes steps that finish together take turns.
        Job.objects.filter(pk=self.row.root_id or self.row.pk).update(heartbeat_at=timezone.now())
        others = self.row.chain().filter(kind=self.row.kind).exclude(pk=self.row.pk)
        return not others.exclude(status=Job.Status.DONE).exists()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction for hidden rows, which a stalled process cannot add once another has the job."""
        with transaction.atomic():
            if not _claimed(self.row).exists():
                raise Interrupted
            yield

    @contextmanager
    def publishing(self, as_kind: str = "") -> Iterator[None]:
        """One short transaction that makes the result visible and the job done, or does neither.

        It queues the jobs that follow this kind or, for work that ends as another kind does, `as_kind`.
        """
        with transaction.atomic():
            self._update()
            yield
            self._update(status=Job.Status.DONE, progress=1, result=self.result, finished_at=timezone.now())
            for kind in job_kinds().values():
                if (as_kind or self.row.kind) in kind.after:
                    enqueue(self.project, kind.name, key="follows", for_worker=not kind.in_commands)
        self.published = True

    def _update(self, **values: Any) -> None:
        wanted = _claimed(self.row).filter(cancel_requested=False)
        if not wanted.update(heartbeat_at=timezone.now(), **values):
            raise Interrupted
        self.row.progress = values.get("progress", self.row.progress)


def _claimed(job: Job) -> QuerySet[Job]:
    """The job's row, as long as nobody has moved it on since `job` was read."""
    return Job.objects.filter(pk=job.pk, status=job.status, attempts=job.attempts)


def _claim(job_id: int) -> Job | None:
    now = timezone.now()
    waiting = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED, in_command=in_command.get())
    values = {"key": "", "process": this_process(), "started_at": now, "heartbeat_at": now}
    # The constraint decides between two jobs that see the lock free at the same moment.
    with suppress(IntegrityError), transaction.atomic():
        free = waiting.exclude(waits_for_lock())
        if free.update(status=Job.Status.RUNNING, attempts=F("attempts") + 1, **values):
            return Job.objects.select_related("project", "created_by").get(pk=job_id)
    # It is sent again when its turn comes.
    waiting.update(sent_at=None)
    return None


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stopped = threading.Event()
    # A command also vouches for the jobs that it has yet to start.
    mine = Q(pk=job.pk, attempts=job.attempts) | Q(in_command=True, process=this_process())

    def beat() -> None:
        while not stopped.wait(HEARTBEAT_SECONDS):
            with suppress(DatabaseError, InterfaceError):
                Job.objects.filter(mine, status__in=Job.UNFINISHED).update(heartbeat_at=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def run_job(job_id: int, listener: Listener | None = None) -> bool:
    """Runs the job if it can be claimed, which makes a second delivery harmless. Says whether it ran."""
    row = _claim(job_id)
    if row is None:
        return False
    job, started = RunningJob(row, listener), time.monotonic()
    logger.info("Job %s (%s in %s) started", row.pk, row.kind, row.project.slug)
    try:
        if row.project.deleting and row.kind != Job.DELETION:
            raise Interrupted
        with _heartbeat(row):
            while not job.published:
                with suppress(StartAgain):
                    job_kinds()[row.kind].work(job)
                    if not job.published:
                        with job.publishing():
                            pass
    except (Interrupted, Project.DoesNotExist):
        end(row, Job.Status.CANCELLED)
    except KeyboardInterrupt:
        end(row, Job.Status.CANCELLED)
        raise
    except Refusal as refusal:
        end(row, Job.Status.FAILED, str(refusal))
    except Exception as error:
        if is_disk_full(error):
            logger.error("Job %s failed: %s", row.pk, DISK_FULL)
            _once_writable(lambda: end(row, Job.Status.FAILED, DISK_FULL))
        elif isinstance(error, OperationalError | InterfaceError):
            logger.warning("Job %s lost the database: %s", row.pk, error)
            reason = f"The database failed: {error}"
            _once_writable(lambda: try_again(row, reason))
        else:
            logger.exception("Job %s (%s) failed", row.pk, row.kind)
            end(row, Job.Status.FAILED, f"Unexpected {type(error).__name__}: {error}")
    logger.info("Job %s (%s) ended after %.1f s", row.pk, row.kind, time.monotonic() - started)
    return True


def _once_writable(write: Callable[[], None]) -> None:
    """Waits out a short outage. After a longer one the scheduler finds the job by its silence."""
    for _ in range(OUTAGE_SECONDS):
        with suppress(OperationalError, InterfaceError):
            return write()
        connection.close()
        time.sleep(1)
    return write()


def try_again(job: Job, reason: str) -> None:
    """Queues an interrupted job again, unless nobody would run it or it keeps being interrupted."""
    if job.cancel_requested:
        end(job, Job.Status.CANCELLED)
    elif job.in_command or job.attempts >= MAX_ATTEMPTS:
        end(job, Job.Status.FAILED, reason)
    else:
        _claimed(job).update(status=Job.Status.QUEUED, sent_at=None, message="Starting again")


def end(job: Job, status: Job.Status, reason: str = "") -> None:
    """Ends a job that did not succeed, and with it the rest of its chain."""
    if not _claimed(job).update(status=status, error=reason, key="", finished_at=timezone.now()):
        return
    job.status, job.error = status, reason
    kind = job_kinds().get(job.kind)
    if kind and kind.on_failure:
        kind.on_failure(job)
    cancel(job)


def cancel(job: Job) -> None:
    """Stops a chain: waiting steps at once, running ones when they next report progress."""
    job.chain().filter(status__in=Job.UNFINISHED).update(cancel_requested=True)
    for waiting in job.chain().filter(status=Job.Status.QUEUED):
        end(waiting, Job.Status.CANCELLED)
