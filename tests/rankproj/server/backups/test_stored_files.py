"""A backup holds every file that its database needs."""

import io
import zipfile

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from annotations.importing.starting import start_import
from annotations.models import Import
from projects.models import Project
from rankproj.archives.starting import start_unarchiving
from rankproj.server.backups import databases
from tests.building import add_query
from tests.databases import KINDS
from training.models import PairSet


@pytest.fixture
def shop(database, open_database, migrated_database):
    open_database(migrated_database(database))
    project = Project.objects.create(slug="shop", name="Shop")
    add_query(project, "q", 2)
    return project


def stored(settings):
    return [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


@pytest.mark.parametrize("database", KINDS)
@pytest.mark.parametrize("worker_is_quick", [False, True])
def test_uploads_that_waited_are_read_after_restoring(
    shop,
    database,
    worker_is_quick,
    open_database,
    migrated_database,
    run_jobs,
    monkeypatch,
    settings,
    tmp_path,
):
    call_command("export", "shop", "archive", "--output", tmp_path / "shop.zip")
    (made_archive,) = stored(settings)
    start_unarchiving(ContentFile((tmp_path / "shop.zip").read_bytes(), "shop.zip"), "copy")
    start_import(shop, [ContentFile(b"query_id,doc_id\nnew,a\nnew,b\n", "more.csv")])
    if worker_is_quick:
        dump = databases.dump
        monkeypatch.setattr(databases, "dump", lambda path: (dump(path), run_jobs()))

    call_command("backup", tmp_path / "backup.zip")
    run_jobs()
    assert stored(settings) == [made_archive]

    settings.MEDIA_ROOT = tmp_path / "restored"
    open_database(migrated_database(database))
    call_command("restore", tmp_path / "backup.zip", stdout=io.StringIO())
    assert Import.objects.get(name="more.csv").status == "staging"
    run_jobs()
    assert Import.objects.get(name="more.csv").status == "published"
    assert {one.slug: one.queries.count() for one in Project.objects.all()} == {"shop": 2, "copy": 1}
    assert stored(settings) == []


def test_a_backup_from_the_wrong_data_folder_fails_and_replaces_no_whole_one(shop, settings, tmp_path):
    files = {name: ContentFile(b"1", name) for name in ("feature_state", "features", "arrays")}
    PairSet.objects.create(project=shop, options={}, summary={}, feature_names=[], **files)
    start_import(shop, [ContentFile(b"query_id,doc_id\nnew,a\n", "more.csv")])
    call_command("backup", backup := tmp_path / "backup.zip")
    whole = backup.read_bytes()

    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    with pytest.raises(CommandError, match=r"incomplete is not a whole backup.* lacks 4, such as imports/"):
        call_command("backup", backup)
    assert backup.read_bytes() == whole
    assert "tiebreak.sqlite3" in zipfile.ZipFile(tmp_path / "backup.zip.incomplete").namelist()
