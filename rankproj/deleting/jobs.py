from projects.jobs import job_kind, periodic
from projects.models import Job
from rankproj.deleting.people import ERASURE, remove_copies
from rankproj.deleting.whole_projects import purge

job_kind(Job.DELETION)(purge)
job_kind(ERASURE, lock="erase")(remove_copies)


@periodic(60)
def finish_removals() -> None:
    """What was promised to go must go, even if its job failed or was cancelled."""
    ended = Job.objects.filter(status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
    for job in ended.filter(kind__in=[Job.DELETION, ERASURE]):
        if job.has_rested:
            ended.filter(pk=job.pk).update(
                status=Job.Status.QUEUED,
                cancel_requested=False,
                in_command=False,
                error="",
                sent_at=None,
                finished_at=None,
            )
