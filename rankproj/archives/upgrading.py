"""An older archive becomes a current one by the same migrations that upgrade a database.

Its rows go into a scratch database that has the tables of its day, which is migrated and packed again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from projects.commands import migrate_if_needed
from projects.db.bulk import insert_rows
from projects.models import Project
from rankproj.archives.packing import pack
from rankproj.archives.people import PERSON_FIELDS
from rankproj.archives.reading import Archive, open_archive
from rankproj.archives.tables import Table
from rankproj.archives.versions import current_migrations
from rankproj.scratch import call_in_scratch

UPGRADED = "upgraded.zip"


@contextmanager
def up_to_date(archive: Archive, folder: Path, while_waiting: Callable[[], None]) -> Iterator[Archive]:
    """The archive itself if it is current, else an upgraded copy, made in `folder`."""
    if archive.migrations == current_migrations():
        yield archive
        return
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        call_in_scratch(Path(scratch), upgrade, str(archive.zipped.filename), while_waiting=while_waiting)
        with (Path(scratch) / UPGRADED).open("rb") as file, open_archive(file) as upgraded:
            yield upgraded


def upgrade(path: str) -> None:
    """Runs in the scratch installation."""
    with Path(path).open("rb") as file, open_archive(file) as archive:
        _load_as_it_was(archive)
    migrate_if_needed()
    with (settings.DATA_DIR / UPGRADED).open("wb") as upgraded:
        pack(Project.objects.get(), upgraded, progress=lambda *_: None)


def _load_as_it_was(archive: Archive) -> None:
    executor = MigrationExecutor(connection)
    old_apps = executor.migrate([*executor.loader.graph.leaf_nodes("auth"), *archive.migrations.items()]).apps
    with transaction.atomic():
        User.objects.bulk_create(
            User(**{name: one[name] for name in PERSON_FIELDS}) for one in archive.people
        )
        for name in archive.table_names:
            table = Table(old_apps.get_model(name))
            for columns in archive.batches(table):
                insert_rows(table.model, list(columns), zip(*columns.values(), strict=True))
    files = [name for name in archive.zipped.namelist() if name.startswith("files/")]
    archive.zipped.extractall(settings.DATA_DIR, files)
