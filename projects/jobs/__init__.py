from projects.jobs.kinds import JobKind, job_kind, periodic
from projects.jobs.queueing import enqueue
from projects.jobs.runner import RunningJob, cancel

__all__ = ["JobKind", "RunningJob", "cancel", "enqueue", "job_kind", "periodic"]
