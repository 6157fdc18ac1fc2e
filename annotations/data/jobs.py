from projects.jobs import RunningJob, job_kind
from projects.models import Job


@job_kind("retire", lane=Job.Lane.SHORT, routine=True)
def announce_retirement(job: RunningJob) -> None:
    """The change is already made. The jobs that follow this one bring scores and the queue up to date."""
