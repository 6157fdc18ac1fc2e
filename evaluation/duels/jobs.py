"""The worker follows open duels, so that they stop by themselves and judging never waits for one."""

import time
from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from annotations.labels import labels_stamps
from evaluation.duels.following import bring_up_to_date, stamp_of
from evaluation.models import Duel
from projects.jobs import RunningJob, enqueue, job_kind, periodic
from projects.models import Job, Project

UPDATING = "update_duel"
# An update is followed by a rest this many times as long, which bounds its share of a core.
REST_FACTOR = 10
REST_AFTER_FAILURE = timedelta(seconds=30)


def queue_update(duel: Duel) -> Job:
    Duel.objects.filter(pk=duel.pk).update(rests_until=timezone.now() + REST_AFTER_FAILURE)
    return enqueue(duel.project, UPDATING, {"duel": duel.pk}, key=str(duel.pk))


@periodic(seconds=1)
def follow_duels() -> None:
    may_have_changed = Q(outcome=Duel.Outcome.OPEN) | ~Q(revision=F("project__revision"))
    due = Duel.objects.filter(
        may_have_changed, rests_until__lte=timezone.now(), project__in=Project.objects.all()
    )
    stamps = labels_stamps(Project.objects.filter(pk__in=due.values("project")))
    for duel in due.select_related("project").only("project", "outcome", "labels_stamp"):
        if not duel.is_open or duel.labels_stamp != stamp_of(duel.project, stamps.get(duel.project_id)):
            queue_update(duel)


@job_kind(UPDATING, lane=Job.Lane.SHORT, lock="duel", routine=True)
def update_duel(job: RunningJob) -> None:
    duel, started = job.project.duels.get(pk=job.params["duel"]), time.thread_time()
    bring_up_to_date(duel, may_draw=True)
    # Drawing is done once, and earns no rest.
    rest = timedelta(seconds=REST_FACTOR * (time.thread_time() - started) if duel.drawn else 0)
    Duel.objects.filter(pk=duel.pk).update(rests_until=timezone.now() + rest)
