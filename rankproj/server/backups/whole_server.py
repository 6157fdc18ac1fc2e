"""A backup: one zip of the database, the stored files and the secret key."""

import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from projects.commands import migrate_if_needed
from projects.errors import Refusal
from projects.models import Project
from projects.storage import Storage
from rankproj.archives.storing import is_made_archive
from rankproj.scratch import call_in_scratch
from rankproj.server.backups import databases
from rankproj.server.backups.moving import move_to_postgresql
from rankproj.server.backups.needed_files import needed_files
from rankproj.whole_files import whole_file

DUMPS = {"sqlite": "tiebreak.sqlite3", "postgresql": "tiebreak.pgdump"}
FILES, SECRET_KEY = "files", "secret_key"


def back_up(path: Path) -> None:
    if not (Project.objects.exists() or User.objects.exists()):
        raise Refusal(
            f"There is nothing to back up in {settings.DATA_DIR}. Check TIEBREAK_DATA_DIR and DATABASE_URL."
        )
    storage = Storage()
    with storage.keeping_files():
        lost = sorted(needed_files() - {name for name, _ in storage.every_file()})
        # The judgments are still worth saving, but not in place of a backup that may have those files.
        if lost and path.is_file():
            path = path.with_name(f"{path.name}.incomplete")
        with (
            whole_file(path, mode=0o600) as file,
            zipfile.ZipFile(file, "w", strict_timestamps=False) as zipped,
        ):
            _add_database(zipped)
            _add_files(zipped, storage)
    if lost:
        raise Refusal(
            f"{path} is not a whole backup. Of the files that the database needs, {storage.location} lacks "
            f"{len(lost):,}, such as {lost[0]}. Check that TIEBREAK_DATA_DIR is the server's."
        )


def _add_database(zipped: zipfile.ZipFile) -> None:
    with _scratch() as scratch:
        dump = Path(scratch) / DUMPS[connection.vendor]
        databases.dump(dump)
        zipped.write(dump, dump.name, zipfile.ZIP_DEFLATED, compresslevel=1)


def _add_files(zipped: zipfile.ZipFile, storage: Storage) -> None:
    if (key := settings.DATA_DIR / SECRET_KEY).exists():
        zipped.write(key, SECRET_KEY)
    added = set()
    for name, place in storage.every_file():
        if name not in added and not is_made_archive(name):
            with suppress(FileNotFoundError):  # It was set aside just now, and will come again.
                zipped.write(place, f"{FILES}/{name}")
                added.add(name)


def restore(path: Path) -> None:
    """Into an installation that holds nothing yet."""
    # A server that has merely been started has its first admin.
    if Project.objects.exists() or User.objects.count() > 1:
        raise Refusal(
            "This installation already has projects or people, and restoring would destroy them. "
            "Point TIEBREAK_DATA_DIR at a new folder, and DATABASE_URL, if you set it, at an empty database."
        )
    with _scratch() as scratch:
        unpacked = Path(scratch)
        vendor = _unpack(path, unpacked)
        _refuse_newer(databases.applied_migrations(unpacked / DUMPS[vendor], vendor))
        if vendor != connection.vendor:
            # A backup of SQLite is laid out as a data folder.
            call_in_scratch(unpacked, migrate_if_needed)
        for one in [one for one in (unpacked / FILES).rglob("*") if one.is_file()]:
            _place(one, Path(settings.MEDIA_ROOT) / one.relative_to(unpacked / FILES))
        if (unpacked / SECRET_KEY).exists():
            _place(unpacked / SECRET_KEY, settings.DATA_DIR / SECRET_KEY)
        (databases.load if vendor == connection.vendor else move_to_postgresql)(unpacked / DUMPS[vendor])
    migrate_if_needed()


def _unpack(path: Path, folder: Path) -> str:
    """Gives the kind of database that was backed up."""
    try:
        with zipfile.ZipFile(path) as zipped:
            vendor = next((vendor for vendor, name in DUMPS.items() if name in zipped.namelist()), None)
            if vendor is None:
                raise Refusal(
                    f"{path} is not a backup. A project's archive is imported by `tiebreak unarchive`."
                )
            if vendor == "postgresql" != connection.vendor:
                raise Refusal(
                    "This is a backup of PostgreSQL. Set DATABASE_URL to an empty PostgreSQL database."
                )
            zipped.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise Refusal(f"{path} is not a whole backup, so nothing was restored: {error}") from error
    return vendor


def _refuse_newer(applied: set[tuple[str, str]]) -> None:
    if unknown := applied - set(MigrationLoader(None).disk_migrations):
        raise Refusal(
            "A newer version of Tiebreak made this backup, so nothing was restored. Upgrade first. "
            f"This version lacks the migration {'.'.join(min(unknown))}."
        )


def _place(file: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    file.chmod(0o600)
    shutil.move(file, destination)


def _scratch() -> TemporaryDirectory[str]:
    """Beside the data, since the system's own may be small, or in memory."""
    return TemporaryDirectory(prefix="backup-", dir=settings.DATA_DIR)
