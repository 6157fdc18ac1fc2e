"""Rows sent as JSON in a request."""

from typing import Any

import orjson

from annotations.importing.fields import known_fields
from annotations.importing.uploads import SentRows
from annotations.models import Field
from formats.mapping import Mapping
from formats.problems import BadFile
from formats.rows import RowTables
from projects.errors import Refusal
from projects.models import Project

CHECKED_AT_ONCE = 1000


def check_rows(project: Project, rows: list[dict[str, Any]], mapping: Mapping) -> SentRows:
    """A few rows are checked here and now, so that their sender need not poll to learn of a typo."""
    try:
        sent = SentRows(orjson.dumps(rows), name="rows")
        if len(rows) <= CHECKED_AT_ONCE:
            tables = RowTables({"rows": rows}, mapping, known_fields(Field.objects.visible(project)))
            if not [batch for reader in tables.readers() for batch in reader.batches()]:
                raise BadFile("The rows are empty.")
    except orjson.JSONEncodeError:
        raise Refusal("The rows are nested too deeply.") from None
    except BadFile as problem:
        refusal = Refusal(str(problem), code="invalid")
        refusal.remedies = problem.offered(among_others=False)
        raise refusal from None
    return sent
