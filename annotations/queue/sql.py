"""Pieces of the plain SQL in the calls that annotators wait on."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import connection

from annotations.models.visibility import published_sql
from projects.db.prepared import run


def insert(table: str, rows: Sequence[dict[str, Any]]) -> list[int]:
    """Inserts a few rows in one statement, and gives their ids in order."""
    if not rows:
        return []
    values = ", ".join([marks(rows[0])] * len(rows))
    sql = f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES {values} RETURNING id"
    return sorted(pk for (pk,) in run(sql, *(value for row in rows for value in row.values())))


def marks(values: Collection[Any]) -> str:
    """Placeholders for `IN` or `VALUES`."""
    return f"({', '.join(['%s'] * len(values)) or 'NULL'})"


def stored_time(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)


def stored_key(key: UUID) -> str:
    """Both databases take a UUID in this form."""
    return key.hex


def askable(candidate: str) -> str:
    """The condition that the candidate with this alias may be shown."""
    return f"NOT {candidate}.retired AND {published_sql(candidate)}"
