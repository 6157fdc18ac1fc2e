"""Imports that are large enough to be written by a second thread."""

import threading

import pytest
from django.core.files.base import ContentFile
from django.db import connection

from annotations.importing import loading, staging, writer
from annotations.importing.starting import import_files
from annotations.models import Document, Import
from projects.errors import Refusal
from projects.models import Job, Project
from tests.annotations.importing.conftest import View
from tests.annotations.importing.samples import CANDIDATES, VOTES

pytestmark = pytest.mark.django_db(transaction=True)
DOCUMENTS = "doc_id,title,brand\na,Desk,Acme\nc,Chair,Oakly\n"


@pytest.fixture
def threads(monkeypatch, small_batches):
    """The names of those that write."""
    names, insert = set(), staging.Staging._insert

    def noting(self, *arguments):
        names.add(threading.current_thread().name)
        insert(self, *arguments)

    monkeypatch.setattr(writer, "ROWS_WITHOUT_A_THREAD", 0)
    monkeypatch.setattr(staging.Staging, "_insert", noting)
    return names


def assert_nothing_is_left():
    assert not any(model.objects.exists() for model in staging.TABLES)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("import-writer")]


def test_the_result_is_that_of_one_thread(project, ingest, threads, monkeypatch):
    ingest(DOCUMENTS, CANDIDATES, VOTES, VOTES)
    assert "import-writer_0" in threads
    with_thread = View(project)
    assert len(with_thread.votes) == 2 and with_thread.contents[("007", "a")]["brand"] == "Acme"

    monkeypatch.setattr(writer, "ROWS_WITHOUT_A_THREAD", 1000)
    other = Project.objects.create(slug="other", name="Other")
    files = [
        ContentFile(text, name=f"file{n}") for n, text in enumerate([DOCUMENTS, CANDIDATES, VOTES, VOTES])
    ]
    import_files(other, files)
    assert View(other) == with_thread


def test_a_bad_row_a_failed_write_or_cancelling_ends_it_cleanly(project, ingest, threads, monkeypatch):
    with pytest.raises(Refusal, match="line 6"):
        ingest("query_id,doc_id,title\n1,a,A\n1,b,B\n1,c,C\n1,d,D\n1,a,Other\n")
    assert_nothing_is_left()

    insert = staging.insert_frame

    def fail(model, *arguments, **same):
        if model is Document:
            raise ValueError("no room")
        insert(model, *arguments, **same)

    def cancel(*arguments, **same):
        insert(*arguments, **same)
        Job.objects.update(status=Job.Status.CANCELLED)

    for write in fail, cancel:
        monkeypatch.setattr(staging, "insert_frame", write)
        with pytest.raises(Refusal):
            ingest(CANDIDATES)
        assert not View(project).candidates and not Import.objects.filter(status="published").exists()
        staging.clear_rows(Import.objects.latest("pk"))
        assert_nothing_is_left()


def test_only_hidden_rows_do_not_wait_for_the_disk(project, ingest, monkeypatch):
    def setting():
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous" if is_sqlite else "SHOW synchronous_commit")
            return cursor.fetchone()[0]

    is_sqlite = connection.vendor == "sqlite"
    seen, usual = {}, setting()
    insert = staging.insert_rows

    def noting(*arguments, **same):
        seen.update(writing=setting())
        insert(*arguments, **same)

    monkeypatch.setattr(staging, "insert_rows", noting)
    monkeypatch.setattr(loading, "note_import", lambda source: seen.update(publishing=setting()))
    change = "PRAGMA synchronous = {}" if is_sqlite else "SET synchronous_commit = {}"
    with connection.cursor() as cursor:
        cursor.execute(change.format("FULL" if is_sqlite else "on"))
        ingest(DOCUMENTS)
        cursor.execute(change.format(usual))
    assert seen == ({"writing": 1, "publishing": 2} if is_sqlite else {"writing": "off", "publishing": "on"})
