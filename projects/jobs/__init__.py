"""Background work: registering it, queueing it, running it, and recovering it."""

from projects.jobs.kinds import job_kind, periodic
from projects.jobs.queueing import enqueue
from projects.jobs.runner import RunningJob, StartAgain, cancel

__all__ = ["RunningJob", "StartAgain", "cancel", "enqueue", "job_kind", "periodic"]
