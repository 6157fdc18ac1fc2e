"""Plain SQL for what every request or judgment runs: the ORM takes longer to build a query than to run it.

Using the ORM for tokens and access alone costs 28% of the judging rate on SQLite.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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

        # Only psycopg's own cursor prepares statements; Django's costs 21% of the judging rate.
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


@contextmanager
def saving_changes(instance: Row) -> Iterator[Row]:
    """Afterwards writes the fields that changed, which must be numbers, text or booleans."""
    before, meta = dict(vars(instance)), instance._meta
    yield instance
    changed = {name: vars(instance)[name] for name in before if vars(instance)[name] != before[name]}
    if changed:
        columns = ", ".join(f"{name} = %s" for name in changed)
        run(
            f"UPDATE {meta.db_table} SET {columns} WHERE {meta.pk.column} = %s",
            *changed.values(),
            instance.pk,
        )


@cache
def _converters(model: type[models.Model]) -> list[tuple[int, Callable[..., Any], Any]]:
    database = connections[DEFAULT_DB_ALIAS]
    columns = [field.cached_col for field in model._meta.concrete_fields]
    return [
        (position, convert, column)
        for position, column in enumerate(columns)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database)
    ]
