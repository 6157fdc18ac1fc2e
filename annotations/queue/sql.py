"""Pieces of the plain SQL in the calls that annotators wait on."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from django.db import connection
from django.db.models import Model

from annotations.models.visibility import published_sql
from projects.db.prepared import Statement, run, run_all


def insert(
    model: type[Model], rows: Sequence[dict[str, Any]], along_with: Sequence[Statement] = ()
) -> list[int]:
    """Inserts a few rows in one statement, and gives their ids in order."""
    if not rows:
        run_all(along_with)
        return []
    values = ", ".join([marks(rows[0])] * len(rows))
    sql = f"INSERT INTO {model._meta.db_table} ({', '.join(rows[0])}) VALUES {values} RETURNING id"
    params = (value for row in rows for value in row.values())
    return sorted(pk for (pk,) in run(sql, *params, along_with=along_with))


def marks(values: Collection[Any]) -> str:
    """Placeholders for `IN` or `VALUES`."""
    return f"({', '.join(['%s'] * len(values)) or 'NULL'})"


def stored_time(moment: datetime | None) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)


def askable(alias: str) -> str:
    """The condition that the query or candidate with this alias may be shown."""
    return f"NOT {alias}.retired AND {published_sql(alias)}"
