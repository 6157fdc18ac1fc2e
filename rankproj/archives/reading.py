"""Reading an archive's manifest and rows, and refusing what is not a whole archive."""

import base64
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any

import numpy as np
import orjson
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection, models
from numpy.typing import NDArray

from annotations.importing.staging import ROWS_A_TRANSACTION
from projects.errors import Refusal
from rankproj.archives.tables import FORMAT, MANIFEST, VERSION, Table
from rankproj.archives.versions import FIRST_MIGRATIONS, Migrations, are_known

MANIFEST_BYTES = 64 * 2**20
ROW_BYTES = 1024 * 2**20
BYTES_A_TRANSACTION = 4 * 2**20
_FAULTS = (
    *(
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        ValidationError,
        DataError,
        IntegrityError,
    ),
    *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
)

Columns = dict[str, list[Any]]


@contextmanager
def open_archive(file: IO[bytes]) -> Iterator["Archive"]:
    """Whatever goes wrong with its contents inside the block is refused as damage."""
    if not zipfile.is_zipfile(file):
        raise Refusal("This is not a project archive, or it is only part of one.")
    try:
        with zipfile.ZipFile(file) as zipped:
            yield Archive(zipped)
    except _FAULTS as error:
        raise Refusal(f"This archive is damaged, so nothing was imported: {str(error)[:300]}") from error


class Archive:
    def __init__(self, zipped: zipfile.ZipFile) -> None:
        self.zipped = zipped
        manifest = {}
        if MANIFEST in zipped.namelist():
            with zipped.open(MANIFEST) as member:
                manifest = orjson.loads(member.read(MANIFEST_BYTES))
        if manifest.get("format") != FORMAT:
            raise Refusal("This is not a project archive. Data files are imported into a project instead.")
        self.slug: str = str(manifest["slug"])
        self.people: list[dict[str, Any]] = manifest["people"]
        self._tables: dict[str, dict[str, Any]] = manifest["tables"]
        self.migrations: Migrations = manifest.get("migrations", FIRST_MIGRATIONS)
        if manifest["version"] > VERSION or not are_known(self.migrations):
            raise Refusal("A newer version of Tiebreak made this archive. Upgrade this server first.")

    @property
    def unpacked_bytes(self) -> int:
        return sum(member.file_size for member in self.zipped.infolist())

    @property
    def table_names(self) -> list[str]:
        return list(self._tables)

    def count(self, table: Table) -> int:
        return self._tables[table.name]["rows"]

    def ids(self, table: Table) -> NDArray[np.int64]:
        if not (count := self.count(table)):
            return np.zeros(0, np.int64)
        with self.zipped.open(f"tables/{table.name}.ids") as member:
            ids = np.frombuffer(member.read(8 * count + 8), "<i8")
        if len(ids) != count or np.any(ids[1:] <= ids[:-1]):
            raise ValueError(f"the ids of {table.name} do not match the manifest")
        return ids

    def batches(self, table: Table) -> Iterator[Columns]:
        """Values as the database takes them, with the other server's ids."""
        if not self.count(table):
            return
        names, read = self._tables[table.name]["columns"], 0
        with self.zipped.open(f"tables/{table.name}.jsonl") as member:
            for lines in _line_batches(member):
                columns = zip(names, zip(*map(orjson.loads, lines), strict=True), strict=True)
                yield {name: _decoded(table.fields[name], values) for name, values in columns}
                read += len(lines)
        if read != self.count(table):
            raise ValueError(f"{table.name} has {read} rows where the manifest lists {self.count(table)}")


def _line_batches(member: IO[bytes]) -> Iterator[list[bytes]]:
    lines, size = [], 0
    while line := member.readline(ROW_BYTES):
        lines.append(line)
        size += len(line)
        if len(lines) == ROWS_A_TRANSACTION or size > BYTES_A_TRANSACTION:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


def _decoded(field: models.Field, values: tuple[Any, ...]) -> list[Any]:
    # SQLite would store a value of any type in any column.
    if not set(map(type, values)) <= {type(None), *_json_types(field)}:
        raise ValueError(f"{field} holds a value of the wrong type")
    for kind, decode in _decoders().items():
        if isinstance(field, kind):
            return [None if value is None else decode(value) for value in values]
    return list(values)


def _json_types(field: models.Field) -> tuple[type, ...]:
    if isinstance(field, models.BooleanField):
        return (bool,)
    if isinstance(field, models.FloatField):
        return (float, int)
    return (int,) if isinstance(field, models.IntegerField | models.ForeignKey) else (str,)


def _decoders() -> dict[type, Callable[[str], Any]]:
    stored_time = connection.ops.adapt_datetimefield_value
    return {
        models.BinaryField: base64.b64decode,
        models.UUIDField: lambda text: uuid.UUID(text).hex,
        models.DateTimeField: lambda text: stored_time(datetime.fromisoformat(text)),
    }
