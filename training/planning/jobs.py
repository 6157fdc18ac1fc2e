"""Work that nobody asks for: planning pairs, retraining, and promoting."""

from projects.jobs import RunningJob, job_kind
from projects.jobs.kinds import periodic
from projects.models import Job
from training.planning import guided
from training.runs import auto_promotion, retraining


@periodic(seconds=1)
def keep_queues_filled() -> None:
    guided.start_due_plans()


@job_kind(guided.PLANNING, lane=Job.Lane.SHORT, lock="plan", routine=True)
def plan_guided(job: RunningJob) -> None:
    job.result = {"queued": guided.fill_queue(job)}


@periodic(seconds=5)
def retrain() -> None:
    retraining.start_due_runs()


@job_kind("review_model", lock="review", after=("evaluate",), in_commands=True, routine=True)
def review_model(job: RunningJob) -> None:
    retraining.note_finished_run(job.project)
    if job.project.auto_promote:
        auto_promotion.challenge_promoted_model(job)
