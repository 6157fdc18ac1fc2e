from contextlib import suppress

from annotations.data.changes import RESCORE
from annotations.report_cache import Pending, is_small
from evaluation.agreement.audits import AUDIT, audit
from evaluation.agreement.report import AGREEMENT
from evaluation.held_out.pooling import POOLING, pool_top_results
from evaluation.held_out.scoreboard import load_scoreboard
from projects.jobs import RunningJob, job_kind
from projects.models import Job

job_kind(POOLING)(pool_top_results)
job_kind(AUDIT, lock="audit")(audit)


@job_kind("prepare_reports", lane=Job.Lane.SHORT, after=("import", "withdraw", RESCORE), routine=True)
def prepare_reports(job: RunningJob) -> None:
    """Queues a large project's main reports, so that they are there when someone looks."""
    if is_small(job.project):
        return
    for ask in (load_scoreboard, AGREEMENT.figures):
        with suppress(Pending):
            ask(job.project)
