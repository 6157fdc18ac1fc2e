"""The loop that recovers interrupted jobs, feeds Celery, and repeats the apps' periodic checks."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import NoReturn

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.db.models import Q
from django.utils import timezone

from projects.jobs.dispatch import send_waiting
from projects.jobs.kinds import job_kinds, periodic_checks
from projects.jobs.processes import is_known_dead
from projects.jobs.runner import try_again
from projects.models import Job

SILENCE_MEANS_DEAD = timedelta(seconds=60)
KEEP_ROUTINE_JOBS = timedelta(days=1)

logger = logging.getLogger(__name__)


def recover_abandoned() -> None:
    held = Q(status=Job.Status.RUNNING) | Q(status=Job.Status.QUEUED, in_command=True)
    cutoff = timezone.now() - SILENCE_MEANS_DEAD
    for job in Job.objects.filter(held).defer("params", "result"):
        if is_known_dead(job.process) or (job.heartbeat_at and job.heartbeat_at < cutoff):
            logger.warning("Job %s (%s) was abandoned by %s", job.pk, job.kind, job.process)
            who = "The command was stopped" if job.in_command else "Its worker stopped each time"
            try_again(job, f"{who} before the job finished.")


def forget_routine_jobs() -> None:
    routine = [kind.name for kind in job_kinds().values() if kind.routine]
    Job.objects.filter(kind__in=routine, finished_at__lt=timezone.now() - KEEP_ROUTINE_JOBS).delete()


def run_forever() -> NoReturn:
    # Without Redis this loop is the only way that a job reaches the worker, so it turns quickly.
    tick = 1.0 if settings.REDIS_URL else 0.1
    intervals = {recover_abandoned: 2.0, **periodic_checks(), send_waiting: 0.0, forget_routine_jobs: 3600.0}
    due: dict[Callable[[], None], float] = dict.fromkeys(intervals, 0.0)
    while True:
        for check, seconds in intervals.items():
            if time.monotonic() >= due[check]:
                try:
                    check()
                except Exception as error:
                    expected = isinstance(error, OperationalError | InterfaceError)
                    logger.error("%s will be tried again: %s", check.__name__, error, exc_info=not expected)
                    connection.close()
                    time.sleep(1)
                due[check] = time.monotonic() + seconds
        time.sleep(tick)
