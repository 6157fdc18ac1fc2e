from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone

from projects.jobs.dispatch import send
from projects.jobs.kinds import job_kinds
from projects.jobs.processes import this_process
from projects.models import Job, Project

# True while a command means to run the jobs that it queues.
in_command: ContextVar[bool] = ContextVar("in_command", default=False)


def enqueue(
    project: Project,
    kind: str,
    params: dict[str, Any] | None = None,
    *,
    user: User | None = None,
    key: str = "",
    step_of: Job | None = None,
    for_worker: bool = False,
) -> Job:
    """Queues a job, or with a `key` gives the one that is already waiting. It starts after the commit."""
    registered = job_kinds()[kind]
    here = in_command.get() and not for_worker
    while True:
        if key and (waiting := Job.objects.filter(project=project, kind=kind, key=key).first()):
            if here:
                Job.objects.filter(pk=waiting.pk, key=key).update(**_held_by_command())
            return waiting
        try:
            with transaction.atomic():
                job = Job.objects.create(
                    project=project,
                    kind=kind,
                    params=params or {},
                    lane=registered.lane,
                    lock=registered.lock,
                    key=key,
                    root_id=(step_of.root_id or step_of.pk) if step_of else None,
                    created_by=user,
                    **(_held_by_command() if here else {}),
                )
        except IntegrityError:
            if not key:
                raise
            continue
        if settings.REDIS_URL and not here:
            transaction.on_commit(lambda: send(job), robust=True)  # noqa: B023
        return job


def _held_by_command() -> dict[str, Any]:
    return {"in_command": True, "process": this_process(), "heartbeat_at": timezone.now()}
