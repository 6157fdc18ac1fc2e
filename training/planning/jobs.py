from projects.jobs import RunningJob, job_kind, periodic
from projects.models import Job
from training.planning import guided


@periodic(seconds=1)
def keep_queues_filled() -> None:
    guided.start_due_plans()


@job_kind(guided.PLANNING, lane=Job.Lane.SHORT, lock="plan", routine=True)
def plan_guided(job: RunningJob) -> None:
    job.result = {"queued": guided.fill_queue(job)}
