"""Uploaded files, kept until their import is published or has been left alone for a day."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import orjson
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotations.models import Import
from formats import limits
from formats.unpacking import Source, megabytes
from projects.errors import Refusal

KEPT_FOR = timedelta(days=1)
# A click log may name its visitors.
LOGS_KEPT_FOR = timedelta(hours=1)


class SentRows(ContentFile):
    """The rows of a request as JSON, which is how they wait for their job."""


def check_size(content_length: str | None) -> None:
    if content_length and content_length.isdecimal() and int(content_length) > limits.FILE_BYTES:
        message = f"An upload may hold {megabytes(limits.FILE_BYTES)}. Compress it, or send it in parts."
        raise Refusal(message, code="too_large", status=413)


def keep(source: Import, files: list[File | Path]) -> None:
    """A path is read where it is. The stored name is ours, since the user's may be anything."""
    names = [file.name or "file" for file in files]
    for number, (name, file) in enumerate(zip(names, files, strict=True)):
        if isinstance(file, Path):
            name = name if names.count(name) == 1 else str(file)
            source.files.append({"name": _printable(name), "path": str(file.resolve())})
        else:
            stored = default_storage.save(f"imports/{source.key}-{number}", file)
            is_rows = isinstance(file, SentRows)
            source.files.append({"name": _printable(name), "stored": stored, "rows": is_rows})


def _printable(name: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in name)


def sources_of(source: Import) -> list[Source]:
    return [
        Source(file["name"], Path(file.get("path") or default_storage.path(file["stored"])))
        for file in source.files
    ]


def rows_of(source: Import) -> dict[str, Any]:
    sent = [file for file, kept in zip(sources_of(source), source.files, strict=True) if kept.get("rows")]
    return {file.name: orjson.loads(file.path.read_bytes()) for file in sent}


def has_uploads(source: Import) -> bool:
    return bool(source.files) and all("stored" in file for file in source.files)


def mark_as_log(source: Import) -> None:
    source.files = [file | {"log": True} for file in source.files]
    source.save(update_fields=["files"])


def forget_uploads(source: Import) -> None:
    files, source.files = source.files, []
    source.save(update_fields=["files"])
    for file in files:
        if "stored" in file:
            default_storage.delete(file["stored"])
