import io
import threading
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.utils import timezone

from annotations.importing.starting import start_import
from annotations.models import Candidate, Judgment
from annotations.queue.leasing import lease
from projects.deletion import delete_project
from projects.errors import Refusal
from projects.jobs import enqueue
from projects.jobs.runner import run_job
from projects.models import ApiToken, FormReceipt, Job, PasswordLink, Project
from rankproj.archives.storing import start_archive
from rankproj.deleting import rows, whole_projects
from rankproj.deleting.jobs import finish_removals
from rankproj.deleting.tables import foreign_keys, outer_tables, project_tables
from tests.building import add_query
from tests.rankproj.archives.test_archives import lived_in, small  # noqa: F401
from tests.rankproj.deleting.conftest import every_row, judge, places_of, stored_paths
from tests.training.shop import add_shop, import_rows, train

pytestmark = pytest.mark.slow
SECRET = "quillfeather"


def rows_of_projects():
    labels = {"projects.Project", *(table.model._meta.label for table in project_tables())}
    return {label: found for label, found in every_row().items() if found and label in labels}


def test_every_table_belongs_to_a_project_or_to_an_account():
    ours = {"rankproj", "connectors", "training", "evaluation", "annotations", "projects"}
    every = {model for model in apps.get_models(include_auto_created=True) if model._meta.app_label in ours}
    order = [table.model for table in project_tables()]
    assert every - set(order) == {Project, ApiToken, PasswordLink, FormReceipt}
    for place, model in enumerate(order):
        assert not {key.related_model for key in foreign_keys(model)} & set(order[:place])
    assert {Candidate, Judgment} <= {table.model for table in outer_tables()}


@pytest.mark.usefixtures("lived_in")
def test_nothing_is_left_and_another_project_is_untouched(project, admin, api_as, run_jobs, tmp_path):
    import_rows(project, [{"query": f"{SECRET} {n}", "doc_id": "x", "title": SECRET * 900} for n in range(9)])
    start_import(project, [ContentFile(f"{SECRET}\n\0", "broken.csv")])
    default_storage.save(f"models/{project.pk}-of-a-killed-job.json", ContentFile(SECRET))
    start_archive(project)
    run_jobs()
    rows_before, files_before = rows_of_projects(), stored_paths()
    add_shop(other := Project.objects.create(slug="other", name="Other"))
    train(other)
    run_jobs()
    theirs = {
        label: sorted(set(now) - set(rows_before.get(label, ()))) for label, now in rows_of_projects().items()
    }
    their_files = stored_paths() - files_before
    assert len(places_of(SECRET)) > 3

    api = api_as(admin)
    assert api.delete("/api/v1/projects/shop/?confirm=other").status_code == 400
    assert api.delete("/api/v1/projects/shop/?confirm=shop").status_code == 202
    assert api.delete("/api/v1/projects/shop/?confirm=shop").status_code == 404
    run_jobs()

    assert rows_of_projects() == {label: found for label, found in theirs.items() if found}
    assert stored_paths() == their_files
    assert places_of(SECRET) == []
    assert User.objects.filter(pk=admin.pk).exists()


def test_an_unarchived_projects_files_and_embeddings_go_too(project, tmp_path, settings):
    add_shop(project)
    train(project)
    call_command("export", "shop", "archive", "--output", tmp_path / "shop.zip")
    call_command("unarchive", tmp_path / "shop.zip", "--project", "copy")
    Project.objects.filter(slug="copy").update(embedding_model="some/encoder")
    (cached := settings.DATA_DIR / "embeddings/encoder/0a/1b2c").parent.mkdir(parents=True, exist_ok=True)
    cached.write_bytes(b"vectors")
    call_command("delete", "shop", "--yes")
    assert cached.exists()
    call_command("delete", "copy", "--yes")
    assert (stored_paths(), rows_of_projects(), cached.exists()) == (set(), {}, False)


def test_the_page_asks_for_the_name_which_is_free_at_once(project, admin, pages_as):
    page = pages_as(admin)
    assert "give its short name" in page.post("/p/shop/settings/delete/", {"confirm": "Shop"}).text
    assert page.post("/p/shop/settings/delete/", {"confirm": "shop"}).url == "/"
    assert page.get("/p/shop/settings/").status_code == 404
    Project.objects.create(slug="shop", name="Again")


def test_the_command_needs_yes_or_the_name(project, monkeypatch):
    with pytest.raises(CommandError, match="Add --yes"):
        call_command("delete", "shop")
    monkeypatch.setattr("sys.stdin", typed := io.StringIO("shpo\nshop\n"))
    typed.isatty = lambda: True
    with pytest.raises(CommandError, match="nothing was changed"):
        call_command("delete", "shop")
    call_command("delete", "shop")
    assert not Project.including_hidden.exists()


def test_it_waits_for_a_running_job_and_no_other_starts(project, monkeypatch):
    add_query(project, "q", 3)
    running = Job.objects.filter(pk=start_archive(project).pk)
    running.update(status="running", key="", heartbeat_at=timezone.now())
    delete_project(project, "shop")
    assert running.get().cancel_requested
    assert run_job((late := enqueue(project, "count_imported")).pk)
    assert (Job.objects.get(pk=late.pk).status, stored_paths()) == ("cancelled", set())
    seen = []

    def stop_it():
        seen.append(Candidate.objects.count())
        running.update(status="cancelled")

    monkeypatch.setattr(rows, "recover_abandoned", stop_it)
    run_job(Job.objects.get(kind=Job.DELETION).pk)
    assert (seen, rows_of_projects()) == ([3], {})


def test_a_deletion_that_failed_half_way_is_finished(project, run_jobs, monkeypatch):
    start_import(project, [ContentFile("query,doc_id\noak,1\n", "waiting.csv")])
    delete_project(project, "shop")
    with monkeypatch.context() as patch:
        patch.setattr(whole_projects, "_delete", lambda files: 1 / 0)
        run_jobs()
    assert stored_paths() and not project.imports.exists()
    Job.objects.update(started_at=None, finished_at=timezone.now() - timedelta(minutes=2))
    finish_removals()
    run_jobs()
    assert (stored_paths(), rows_of_projects()) == (set(), {})


def test_no_pair_is_handed_out_once_deletion_is_asked_for(project, annotator):
    add_query(project, "q", 8)
    assert lease(project, annotator, 1).assignments
    delete_project(project, "shop")
    with pytest.raises(Refusal, match="deleted"):
        lease(project, annotator, 2)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_annotators_who_were_let_in_before_leave_nothing(project, add_member, api_as, run_jobs):
    for number in range(5):
        add_query(project, f"q{number}", 8)
    people = [add_member(f"person{number}", "annotator") for number in range(3)]
    judge(api_as(people[0]), 3)
    done = threading.Event()

    def keep_asking(person):
        held = []
        while not done.wait(0.01):
            try:
                held += lease(project, person, 1, held).assignments
            except (DatabaseError, Project.DoesNotExist, Refusal):
                continue
        connection.close()

    threads = [threading.Thread(target=keep_asking, args=[person]) for person in people]
    for thread in threads:
        thread.start()
    try:
        delete_project(project, "shop")
        run_jobs()
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert rows_of_projects() == {}
