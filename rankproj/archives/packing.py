"""Writing an archive: a zip of a manifest, a JSON Lines file and a list of ids for each table, and files."""

import base64
import zipfile
from array import array
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import IO, Any

import numpy as np
import orjson
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.functions import Cast
from django.utils import timezone

from projects.db.snapshots import row_batches, snapshot
from projects.models import Project
from rankproj.archives.people import PERSON_FIELDS
from rankproj.archives.tables import CARRIED, FORMAT, MANIFEST, VERSION, Table
from rankproj.archives.versions import current_migrations

_OPTIONS = orjson.OPT_NAIVE_UTC | orjson.OPT_APPEND_NEWLINE
Progress = Callable[[float, str], None]


def pack(project: Project, file: IO[bytes], progress: Progress) -> None:
    """The project as it is at one moment, whatever people do meanwhile."""
    with (
        _own_snapshot() as database,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped,
    ):
        packer = _Packer(project, database, zipped)
        tables = {}
        for number, table in enumerate(CARRIED):
            rows = 0
            for rows in packer.add(table):
                progress(
                    0.9 * number / len(CARRIED), f"{table.model._meta.verbose_name} {rows:,}".capitalize()
                )
            tables[table.name] = {"columns": list(table.fields), "rows": rows}
        for number, name in enumerate(sorted(packer.files)):
            progress(0.9 + 0.1 * number / len(packer.files), "Models and pair sets")
            zipped.write(default_storage.path(name), f"files/{name}")
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "migrations": current_migrations(),
            "made_at": timezone.now(),
            "slug": project.slug,
            "tables": tables,
            "people": packer.people(),
        }
        zipped.writestr(MANIFEST, orjson.dumps(manifest, option=_OPTIONS))


def stored_batches(
    rows: models.QuerySet[Any], fields: list[models.Field], database: Any
) -> Iterator[list[Any]]:
    """Values that either database takes back as they are. JSON stays text."""
    columns = [
        Cast(f.name, models.TextField()) if isinstance(f, models.JSONField) else f.attname for f in fields
    ]
    # One packed row may hold megabytes.
    size = 20 if any(isinstance(one, models.BinaryField) for one in fields) else 1000
    return row_batches(rows.values_list(*columns), database, size)


@contextmanager
def _own_snapshot() -> Iterator[Any]:
    """On a second connection, so that the job can report progress on the first."""
    # Only the first connection can see its own uncommitted rows.
    shared = connection.in_atomic_block
    opened: Any = (
        nullcontext(connection) if shared else closing(connections.create_connection(DEFAULT_DB_ALIAS))
    )
    with opened as database, snapshot(database):
        yield database


class _Packer:
    def __init__(self, project: Project, database: Any, zipped: zipfile.ZipFile) -> None:
        self.project, self.database, self.zipped = project, database, zipped
        self.files: set[str] = set()
        self._users: set[int] = set()

    def add(self, table: Table) -> Iterator[int]:
        """Writes the table, giving the number of rows so far as it goes."""
        fields, ids = list(table.fields.values()), array("q")
        key = fields.index(table.model._meta.pk)
        users = [n for n, one in enumerate(fields) if one.related_model is User]
        files = [n for n, one in enumerate(fields) if isinstance(one, models.FileField)]
        with self.zipped.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
            for rows in stored_batches(table.rows_of(self.project), fields, self.database):
                member.write(b"".join([orjson.dumps(row, _base64, _OPTIONS) for row in rows]))
                ids.extend(row[key] for row in rows)
                self._users.update(row[n] for n in users for row in rows if row[n])
                self.files.update(row[n] for n in files for row in rows if row[n])
                yield len(ids)
        self.zipped.writestr(f"tables/{table.name}.ids", np.array(ids, "<i8").tobytes())

    def people(self) -> list[dict[str, Any]]:
        users = User.objects.filter(pk__in=self._users).order_by("pk").values_list(*PERSON_FIELDS)
        batches = row_batches(users, self.database)
        return [dict(zip(PERSON_FIELDS, row, strict=True)) for rows in batches for row in rows]


def _base64(packed: bytes) -> str:
    return base64.b64encode(packed).decode()
