import socket
import subprocess
import sys
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from projects.errors import Refusal
from projects.jobs import cancel, enqueue, job_kind, kinds
from projects.jobs.inline import running_jobs_here
from projects.jobs.runner import MAX_ATTEMPTS, run_job
from projects.jobs.scheduler import forget_routine_jobs, recover_abandoned
from projects.models import Job, Project


@pytest.fixture(autouse=True)
def own_kinds(monkeypatch):
    monkeypatch.setattr(kinds, "_kinds", dict(kinds.job_kinds()))


def reread(job):
    return Job.objects.get(pk=job.pk)


def abandon(job, **how):
    how.setdefault("heartbeat_at", timezone.now() - timedelta(minutes=5))
    Job.objects.filter(pk=job.pk).update(status="running", attempts=reread(job).attempts + 1, **how)


def test_a_job_delivered_twice_runs_once(project):
    runs = []
    job_kind("count")(runs.append)
    job = enqueue(project, "count")
    assert [run_job(job.pk), run_job(job.pk)] == [True, False]
    assert len(runs) == 1 and reread(job).status == "done"


def test_waiting_jobs_with_one_key_are_one_job_until_it_starts(project):
    job_kind("again")(lambda job: job.result.update(next=enqueue(project, "again", key="k").pk))
    job = enqueue(project, "again", key="k")
    assert enqueue(project, "again", key="k") == job
    run_job(job.pk)
    assert reread(job).result["next"] != job.pk


def test_a_lock_keeps_a_second_job_waiting(project):
    job_kind("locked", lock="one")(lambda job: job.result.update(other_ran=run_job(second.pk)))
    first, second = enqueue(project, "locked"), enqueue(project, "locked")
    run_job(first.pk)
    assert reread(first).result == {"other_ran": False}
    assert run_job(second.pk)


def test_a_failure_while_publishing_publishes_nothing(project):
    tidied = []

    @job_kind("rename", on_failure=tidied.append)
    def rename(job):
        with job.publishing():
            Project.objects.update(name="Half done")
            raise Refusal("Not today.")

    job = enqueue(project, "rename")
    run_job(job.pk)
    assert (reread(job).status, reread(job).error, tidied) == ("failed", "Not today.", [job])
    assert Project.objects.get().name == "Shop"


def test_a_process_that_lost_its_claim_cannot_publish(project):
    @job_kind("slow")
    def slow(job):
        abandon(job.row)
        with job.publishing():
            Project.objects.update(name="Twice")

    job = enqueue(project, "slow")
    run_job(job.pk)
    assert (reread(job).status, Project.objects.get().name) == ("running", "Shop")


def test_the_last_trial_queues_the_next_step_once(project, run_jobs):
    @job_kind("start")
    def start(job):
        with job.publishing():
            for _ in range(3):
                job.then("try")

    @job_kind("try")
    def trial(job):
        with job.publishing():
            if job.is_last_of_its_kind():
                job.then("finish")

    job_kind("finish")(lambda job: None)
    job = enqueue(project, "start")
    run_job(job.pk)
    assert job.current_step().status == "queued"
    run_jobs()
    assert [step.kind for step in job.chain()] == ["start", "try", "try", "try", "finish"]
    assert job.current_step().status == "done"


def test_cancelling_stops_running_and_waiting_steps(project):
    @job_kind("long")
    def long(job):
        job.then("long")
        cancel(job.row)
        job.progress(0.5, "Still going")
        Project.objects.update(name="Finished")

    job = enqueue(project, "long")
    run_job(job.pk)
    assert [step.status for step in job.chain()] == ["cancelled", "cancelled"]
    assert Project.objects.get().name == "Shop"


def test_an_abandoned_job_is_tried_again_up_to_a_cap(project):
    job_kind("doomed")(lambda job: None)
    job, statuses = enqueue(project, "doomed"), []
    for _ in range(MAX_ATTEMPTS):
        abandon(job)
        recover_abandoned()
        statuses.append(reread(job).status)
    assert statuses == ["queued", "queued", "failed"]
    assert "worker stopped" in reread(job).error


def test_a_dead_process_on_this_machine_is_noticed_at_once(project):
    job_kind("any")(lambda job: None)
    gone = subprocess.Popen([sys.executable, "-c", ""])
    gone.wait()
    here, elsewhere = enqueue(project, "any"), enqueue(project, "any")
    abandon(here, heartbeat_at=timezone.now(), process=f"{socket.gethostname()} {gone.pid}")
    abandon(elsewhere, heartbeat_at=timezone.now(), process=f"another-machine {gone.pid}")
    recover_abandoned()
    assert [reread(here).status, reread(elsewhere).status] == ["queued", "running"]


def test_a_command_runs_its_own_jobs_and_leaves_others_to_workers(project):
    job_kind("first")(lambda job: None)
    job_kind("needed", after=("first",), in_commands=True)(lambda job: None)
    job_kind("later", after=("first",))(lambda job: None)
    with running_jobs_here():
        enqueue(project, "first")
    assert dict(Job.objects.values_list("kind", "status")) == {
        "first": "done",
        "needed": "done",
        "later": "queued",
    }


def test_a_command_fails_with_its_job(project):
    job_kind("broken")(lambda job: 1 / 0)
    with pytest.raises(Refusal, match="ZeroDivisionError"), running_jobs_here():
        enqueue(project, "broken")


def test_only_old_routine_jobs_are_forgotten(project, run_jobs):
    job_kind("chore", routine=True)(lambda job: None)
    job_kind("asked")(lambda job: None)
    _, asked, recent = (enqueue(project, kind) for kind in ("chore", "asked", "chore"))
    run_jobs()
    Job.objects.exclude(pk=recent.pk).update(finished_at=timezone.now() - timedelta(days=2))
    forget_routine_jobs()
    assert set(Job.objects.all()) == {asked, recent}


def test_the_api_follows_and_cancels_a_job(project, engineer, api_as):
    job_kind("any")(lambda job: None)
    url, api = f"/api/v1/projects/shop/jobs/{enqueue(project, 'any').pk}/", api_as(engineer)
    assert api.get(url).json()["status"] == "queued"
    assert api.post(f"{url}cancel/").json()["status"] == "cancelled"
    assert api.get("/api/v1/projects/shop/jobs/").json()["count"] == 1


def test_a_job_cannot_follow_a_kind_that_does_not_exist():
    job_kind("follower", after=("improt",))(lambda job: None)
    with pytest.raises(ImproperlyConfigured, match="“follower” follows “improt”"):
        kinds._load_job_modules.__wrapped__()


def test_jobs_with_one_lock_start_in_the_order_asked(project):
    job_kind("ordered", lock="one")(lambda job: None)
    first, second = enqueue(project, "ordered"), enqueue(project, "ordered")
    assert [run_job(job.pk) for job in (second, first, second)] == [False, True, True]


def test_a_command_does_not_wait_for_a_job_that_no_worker_has_started(project):
    job_kind("ordered", lock="one")(lambda job: None)
    enqueue(project, "ordered")
    with running_jobs_here():
        enqueue(project, "ordered")
    assert list(Job.objects.order_by("pk").values_list("status", flat=True)) == ["queued", "done"]
