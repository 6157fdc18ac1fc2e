"""Running jobs in a command's own process, with no worker."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone
from tqdm import tqdm

from projects.errors import Refusal
from projects.jobs.processes import this_process
from projects.jobs.queueing import in_command
from projects.jobs.runner import cancel, run_job
from projects.jobs.scheduler import recover_abandoned
from projects.models import Job


@contextmanager
def running_jobs_here() -> Iterator[None]:
    """Runs the jobs that the block queues, and their steps, as it ends. Raises `Refusal` if one fails."""
    mine = Job.objects.filter(in_command=True, process=this_process())
    waiting = mine.filter(status=Job.Status.QUEUED).order_by("pk")
    token = in_command.set(True)
    try:
        yield
        asked = list(waiting.all())
        with tqdm(total=1, bar_format="{percentage:3.0f}% {bar:24} {desc}", leave=False, disable=None) as bar:

            def show(fraction: float, message: str) -> None:
                bar.n = fraction
                bar.set_description_str(message)

            while job := waiting.first():
                if not run_job(job.pk, show):
                    show(0, "Waiting for another job in this project")
                    waiting.update(heartbeat_at=timezone.now())
                    recover_abandoned()
                    time.sleep(0.2)
    finally:
        in_command.reset(token)
        for job in waiting.all():
            cancel(job)
    for job in asked:
        if not job.chain().exists():
            if job.kind == Job.DELETION:
                continue
            raise Refusal("The project was deleted.")
        step = job.current_step()
        if step.status in (Job.Status.FAILED, Job.Status.CANCELLED):
            raise Refusal(step.error or "The job was cancelled.")
