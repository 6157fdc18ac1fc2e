"""Real processes are killed while people judge. `Crowd` checks that no answer is lost or doubled."""

import io
import os
import signal
import subprocess
import zipfile
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.building import write_letor
from tests.conftest import skip_if_missing
from tests.harness import IS_ROOT, MissingProgram, Postgres, is_listening, wait_for
from tests.services.crowd import Crowd

QUERIES, MORE_QUERIES = 90, 4000


@contextmanager
def judged_shop(site, *serve_options):
    site.run("ingest", "shop", write_letor(site.folder / "shop.txt", queries=QUERIES))
    people = [("engineer", "admin"), ("simulated-0", "annotator"), ("simulated-1", "annotator")]
    token, *others = site.tokens("shop", people)
    crowd = Crowd(site, "shop", others)
    crowd.server = site.serve(*serve_options)
    with site.api("shop", token) as api, crowd:
        yield api, crowd


def many_candidates():
    rows = (f"new-{n // 20},d{n},{n % 3},{n % 7},{n % 5}\n" for n in range(20 * MORE_QUERIES))
    return {"file": ("more.csv", "query_id,doc_id,grade,f1,f2\n" + "".join(rows))}


def ended(api, job):
    def state():
        found = api.get(f"jobs/{job}/")
        return found.is_success and found.json()["status"] not in ("queued", "running") and found.json()

    return wait_for(state, f"job {job}", seconds=240)


def running(api, kind):
    return [
        job for job in api.get("jobs/").json()["results"] if (job["kind"], job["status"]) == (kind, "running")
    ]


def start_run(api, kind="ranknet"):
    return api.post("runs/", json={"kind": kind}).raise_for_status().json()["job"]


def child(server, word):
    return wait_for(lambda: [p for p in psutil.Process(server.pid).children() if word in p.cmdline()], word)[
        0
    ]


@contextmanager
def frozen_during(api, server, kind):
    """Stops the worker in the middle of a job, lets the test look, then kills it with SIGKILL."""
    worker = child(server, "worker")
    wait_for(lambda: running(api, kind), f"the {kind} job")
    worker.suspend()
    try:
        assert running(api, kind), "The job ended before it could be interrupted."
        yield
    finally:
        worker.kill()


def test_the_web_server_is_killed(site_on_each_database):
    site = site_on_each_database
    with judged_shop(site) as (_, crowd):
        web = child(crowd.server, "rankproj.server.web")
        os.killpg(web.pid, signal.SIGKILL)
        crowd.goes_on()

        children = psutil.Process(crowd.server.pid).children(recursive=True)
        crowd.server.kill()
        wait_for(lambda: not any(map(is_alive, children)), "its children to stop")
        site.serve()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_ctrl_c_stops_everything(site):
    server = site.serve()
    child(server, "worker")
    children = psutil.Process(server.pid).children(recursive=True)
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0
    wait_for(lambda: not any(map(is_alive, children)), "its children to stop", seconds=10)
    assert not is_listening(site.port)
    assert "Traceback" not in site.log.read_text()


def test_the_worker_is_killed_in_an_import_a_fit_and_an_export(site_on_each_database):
    with judged_shop(site_on_each_database) as (api, crowd):
        job = api.post("imports/", files=many_candidates()).json()["job"]
        wait_for(lambda: api.get(f"jobs/{job}/").json()["progress"] > 0, "some rows to be written")
        with frozen_during(api, crowd.server, "import"):
            assert api.get("queries/").json()["count"] == QUERIES
        assert ended(api, job)["status"] == "done"
        assert api.get("queries/").json()["count"] == QUERIES + MORE_QUERIES
        assert (
            len(api.get("exports/candidates/?format=jsonl").text.splitlines())
            == 8 * QUERIES + 20 * MORE_QUERIES
        )

        job = start_run(api)
        with frozen_during(api, crowd.server, "fit"):
            assert api.get("models/").json()["count"] == 0
        assert ended(api, job)["status"] == "done"
        assert [model["number"] for model in api.get("models/").json()["results"]] == [1]

        job = api.post("archive/").json()["id"]
        with frozen_during(api, crowd.server, "archive"):
            assert api.get("archive/").status_code == 404
        assert ended(api, job)["status"] == "done"
        assert zipfile.ZipFile(io.BytesIO(api.get("archive/").content)).testzip() is None


def test_redis_loses_its_data_and_a_task_is_delivered_twice(site, redis):
    site.env["REDIS_URL"] = redis.url
    with judged_shop(site, "--no-worker") as (api, crowd):
        lost = start_run(api)
        redis.close()
        crowd.goes_on()
        unsent = api.post("archive/").raise_for_status().json()["id"]
        redis.start()
        site.start("scheduler")
        for _ in range(2):
            site.start("worker")
        assert [ended(api, job)["status"] for job in (lost, unsent)] == ["done", "done"]

        # Now with the workers connected, and each message of the next run sent twice more.
        redis.close()
        crowd.goes_on()
        redis.start()
        job = start_run(api)
        site.python(
            "from projects.jobs.dispatch import send\n"
            "from projects.models import Job\n"
            f"for job in 2 * [*Job.objects.filter(pk__gte={lost})]: assert send(job)"
        )
        assert ended(api, job)["status"] == "done"
        assert ended(api, api.post("archive/").json()["id"])["status"] == "done"
        assert sorted(model["number"] for model in api.get("models/").json()["results"]) == [1, 2]
        assert (
            site.python("from projects.models import Job; print(Job.objects.latest('attempts').attempts)")
            == "1\n"
        )


def test_postgresql_restarts_in_an_import(site):
    with skip_if_missing(), Postgres() as postgres:
        site.env["DATABASE_URL"] = postgres.new_database()
        with judged_shop(site) as (api, _):
            job = api.post("imports/", files=many_candidates()).json()["job"]
            wait_for(lambda: running(api, "import"), "the import")
            postgres.stop()
            assert api.get(f"{site.url}/readyz").status_code == 503
            assert api.get(f"{site.url}/healthz").status_code == 200
            postgres.start()
            assert ended(api, job)["status"] == "done"
            assert api.get("queries/").json()["count"] == QUERIES + MORE_QUERIES
            assert ended(api, start_run(api))["status"] == "done"
        site.close()


@pytest.fixture
def small_disk(site):
    folder, sudo = site.folder / "data", [] if IS_ROOT else ["sudo", "--non-interactive"]
    mount = [*sudo, "mount", "-t", "tmpfs", "-o", f"size=64m,uid={os.geteuid()}", "tmpfs", folder]
    with skip_if_missing():
        if subprocess.run(["env", *mount], capture_output=True).returncode:
            raise MissingProgram("Filling a disk needs the right to mount a tmpfs: run as root.")
    yield folder
    site.close()
    subprocess.run([*sudo, "umount", "--lazy", folder], check=True)


def fill(folder):
    space = os.statvfs(folder)
    with suppress(OSError), (folder / "filler").open("ab") as filler:
        filler.write(bytes(space.f_blocks * space.f_frsize))


def test_the_disk_fills(site_on_each_database, small_disk):
    with judged_shop(site_on_each_database) as (api, crowd):
        fill(small_disk)
        upload = api.post("imports/", files=many_candidates())
        assert (upload.status_code, upload.json()["error"]["code"]) == (507, "disk_full")
        (small_disk / "filler").unlink()

        worker = child(crowd.server, "worker")
        job = wait_for(lambda: api.post("runs/", json={"kind": "auto"}).json().get("job"), "a run")
        wait_for(lambda: running(api, "trial"), "the run")
        log = site_on_each_database.log
        before = len(log.read_text())
        fill(small_disk)
        wait_for(lambda: "disk is full" in log.read_text()[before:], "the run to meet it")
        (small_disk / "filler").unlink()
        outcome = ended(api, job)
        assert outcome["status"] == "done" or "disk is full" in outcome["error"]
        assert api.get("models/").json()["count"] == (outcome["status"] == "done")

        assert api.get("queries/").json()["count"] == QUERIES
        assert ended(api, start_run(api))["status"] == "done"
        assert is_alive(worker)
