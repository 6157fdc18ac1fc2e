import json
from contextlib import suppress
from threading import Thread

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection
from django.db.models.deletion import Collector

from annotations.models import Judgment
from projects.models import Job, Project
from tests.annotations.importing.samples import CANDIDATES


@pytest.fixture
def ingest(db, tmp_path, capsys):
    def run(content, *options, project="new"):
        (tmp_path / "data.csv").write_text(content)
        call_command("ingest", project, str(tmp_path / "data.csv"), *options)
        return capsys.readouterr().out

    return run


def test_it_makes_the_project_and_says_what_it_understood(ingest):
    output = ingest(CANDIDATES, "--split", "train")
    assert "title: shown to annotators" in output and "Imported into new: 2 queries, 4 candidates" in output
    assert Project.objects.get().asking == "better"
    assert "nothing new" in ingest(CANDIDATES)


def test_it_takes_a_mapping(ingest):
    output = ingest(
        "query,doc_id,stars\nq,a,good\n", "--column", "stars=grade", "--value", "good=2", "--json"
    )
    assert json.loads(output)["counts"]["judgments"] == 1 and Judgment.objects.get().value == 2


def test_a_dry_or_failed_run_leaves_no_project(ingest):
    assert "Would import" in ingest(CANDIDATES, "--dry-run")
    with pytest.raises(CommandError, match=r"data\.csv, line 6"):
        ingest(CANDIDATES + "1,2\n")
    with pytest.raises(CommandError, match="not a column role"):
        ingest(CANDIDATES, "--column", "title=headline")
    with pytest.raises(CommandError, match="short name"):
        ingest(CANDIDATES, project="no spaces")
    assert not Project.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_server_that_queues_work_meanwhile_does_not_keep_the_project(ingest, monkeypatch):
    def queue_work(project_pk):
        with suppress(IntegrityError):
            Job.objects.create(project_id=project_pk, kind="tidy-imports")
        connection.close()

    def delete_after_a_server_wrote(collector):
        if Project in collector.data:
            servers.append(Thread(target=queue_work, args=[Project.objects.get().pk]))
            servers[0].start()
            servers[0].join(0.5)
        return delete(collector)

    delete, servers = Collector.delete, []
    monkeypatch.setattr(Collector, "delete", delete_after_a_server_wrote)
    with pytest.raises(CommandError, match="line 6"):
        ingest(CANDIDATES + "1,2\n")
    servers[0].join()
    assert not Project.objects.exists()
