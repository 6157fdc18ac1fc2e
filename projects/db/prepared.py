"""Plain SQL for what every request or judgment runs: the ORM takes longer to build a query than to run it."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

PLAN_SECONDS = 15

Row = TypeVar("Row", bound=models.Model)


def run(sql: str, *params: Any) -> list[Any]:
    """Gives the rows of a statement that has any."""
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute(sql, params)
            return cursor.fetchall()
        from psycopg import Cursor  # Slow to load, and SQLite has no need of it.

        # Planning is half of PostgreSQL's work here, and only psycopg's own cursor prepares statements.
        # A plan made for a small table would outlive an import, so the text changes now and then.
        cursor.cursor = Cursor(database.connection)
        cursor.execute(f"{sql} -- {time.monotonic() // PLAN_SECONDS}", params)
        return [] if cursor.rownumber is None else cursor.fetchall()


def columns_of(model: type[models.Model]) -> str:
    """The select list that `instance_of` reads."""
    return ", ".join(f'"{model._meta.db_table}"."{field.column}"' for field in model._meta.concrete_fields)


def instance_of(model: type[Row], row: list[Any]) -> Row:
    database = connections[DEFAULT_DB_ALIAS]
    for position, convert, column in _converters(model):
        row[position] = convert(row[position], column, database)
    return model.from_db(DEFAULT_DB_ALIAS, [field.attname for field in model._meta.concrete_fields], row)


@cache
def _converters(model: type[models.Model]) -> list[tuple[int, Callable[..., Any], Any]]:
    database = connections[DEFAULT_DB_ALIAS]
    columns = [field.cached_col for field in model._meta.concrete_fields]
    return [
        (position, convert, column)
        for position, column in enumerate(columns)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database)
    ]
