"""Getting the ids of queued jobs to Celery."""

import logging
import os
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.module_loading import import_string

from projects.models import Job

TASK_NAME = "tiebreak.run_job"
RESEND_AFTER = timedelta(seconds=20)
SLOTS = {Job.Lane.SHORT: 2, Job.Lane.LONG: min(max(os.cpu_count() or 1, 2), 4)}

logger = logging.getLogger(__name__)


def send(job: Job) -> bool:
    from kombu.exceptions import OperationalError  # Only processes that send pay for loading Celery.

    Job.objects.filter(pk=job.pk).update(sent_at=timezone.now())
    try:
        import_string(settings.CELERY_APP).send_task(TASK_NAME, [job.pk], queue=job.lane, ignore_result=True)
    except OperationalError as error:
        logger.warning("Job %s waits for the broker: %s", job.pk, error)
        Job.objects.filter(pk=job.pk).update(sent_at=None)
        return False
    return True


def waits_for_lock() -> Exists:
    """Jobs with one lock run one at a time, in the order in which they were asked for."""
    rivals = Job.objects.filter(project=OuterRef("project"), lock=OuterRef("lock")).exclude(lock="")
    # A command must not wait for a job that only a worker would start, since there may be none.
    earlier = Q(status=Job.Status.QUEUED, pk__lt=OuterRef("pk"), in_command=OuterRef("in_command"))
    return Exists(rivals.filter(Q(status=Job.Status.RUNNING) | earlier))


def send_waiting() -> None:
    """Sends the jobs that have no message, or whose message seems lost. A second message is harmless."""
    unsent = Q(status=Job.Status.QUEUED) & (Q(sent_at=None) | Q(sent_at__lt=timezone.now() - RESEND_AFTER))
    unfinished = Job.objects.filter(status__in=Job.UNFINISHED)
    waiting = list(unfinished.filter(unsent, ~waits_for_lock(), in_command=False).only("lane").order_by("pk"))
    if not waiting:
        return
    for lane, slots in SLOTS.items():
        ready = [job for job in waiting if job.lane == lane]
        if not settings.REDIS_URL:
            # One worker serves both lanes, so long jobs must not be given the short lane's threads.
            busy = unfinished.filter(lane=lane, in_command=False).exclude(unsent).count()
            ready = ready[: max(slots - busy, 0)]
        if not all(send(job) for job in ready):
            return
