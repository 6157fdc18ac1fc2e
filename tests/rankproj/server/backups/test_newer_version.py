import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from projects.models import Project
from tests.databases import KINDS


@pytest.mark.parametrize("database", KINDS)
def test_a_newer_versions_backup_is_refused(database, open_database, migrated_database, tmp_path):
    open_database(migrated_database(database))
    Project.objects.create(slug="shop", name="Shop")
    MigrationRecorder(connection).record_applied("annotations", "9999_later")
    call_command("backup", tmp_path / "backup.zip")

    open_database(migrated_database(database))
    with pytest.raises(CommandError, match=r"newer version.*annotations\.9999_later"):
        call_command("restore", tmp_path / "backup.zip")
    assert not Project.objects.exists()
