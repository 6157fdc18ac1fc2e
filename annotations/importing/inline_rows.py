"""Rows sent as JSON, as the file that they would be."""

import tempfile
from pathlib import Path
from typing import Any

import orjson
from django.core.files.base import ContentFile

from annotations.importing.fields import known_fields
from annotations.models import Field
from formats.files import Files
from formats.mapping import Mapping
from formats.problems import BadFile
from formats.unpacking import Source
from projects.models import Project
from projects.web.errors import Refusal

NAME = "rows"
CHECKED_AT_ONCE = 1000


def as_file(project: Project, rows: list[dict[str, Any]], mapping: Mapping) -> ContentFile:
    """A few rows are checked here and now, so that their sender need not poll to learn of a typo."""
    try:
        content = orjson.dumps(rows)
    except orjson.JSONEncodeError:
        raise Refusal("The rows are nested too deeply.") from None
    if len(rows) <= CHECKED_AT_ONCE:
        with tempfile.TemporaryDirectory(prefix="tiebreak-") as scratch:
            (path := Path(scratch) / NAME).write_bytes(content)
            files = Files([Source(NAME, path)], mapping, known_fields(Field.objects.visible(project)))
            try:
                for reader in files.readers():
                    list(reader.batches())
            except BadFile as problem:
                raise Refusal(str(problem), code="invalid") from None
    return ContentFile(content, name=NAME)
