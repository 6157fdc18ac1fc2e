"""Installing and verifying, as jobs. An installation ends with a verification."""

from django.contrib.auth.models import User

from connectors.engines.installing import install
from connectors.engines.targets import Target, target_of
from connectors.engines.verifying import verify
from projects.jobs import RunningJob, enqueue, job_kind
from projects.jobs.queueing import in_command
from projects.models import Job

INSTALL, VERIFY = "install", "verify"


def start_model_job(kind: str, target: Target, user: User | None = None) -> Job:
    """A second click gives the job that is under way."""
    project, params = target.model.version.project, target.params()
    under_way = project.jobs.filter(kind=kind, params=params, status__in=Job.UNFINISHED).first()
    if under_way and not in_command.get():
        return under_way
    return enqueue(project, kind, params, user=user, key=" ".join(map(str, params.values())))


@job_kind(INSTALL, lock="engine")
def run_installation(job: RunningJob) -> None:
    job.progress(0, "Installing")
    install(target_of(job.project, **job.params))
    with job.publishing():
        job.then(VERIFY, job.params)


@job_kind(VERIFY, lock="engine")
def run_verification(job: RunningJob) -> None:
    target = target_of(job.project, **job.params)
    job.result = dict(
        verify(target, lambda share: job.progress(share, "Comparing the engine's order with ours"))
    )
