"""Plain SQL for what every request or judgment runs: the ORM takes longer to build a query than to run it.

Using the ORM for tokens and access alone costs 28% of the judging rate on SQLite.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

PLAN_SECONDS = 15
MOST_CURSORS = 100

Row = TypeVar("Row", bound=models.Model)
# SQL, and its parameters.
Statement = tuple[str, Sequence[Any]]


def run(sql: str, *params: Any, along_with: Sequence[Statement] = ()) -> list[Any]:
    """Gives the rows of a statement that has any.

    `along_with` are writes that PostgreSQL gets in the same round trip. None may depend on another's effect.
    """
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "sqlite":
        with database.cursor() as cursor:
            for write in along_with:
                cursor.execute(*write)
            cursor.execute(sql, params)
            return cursor.fetchall()
    if along_with:
        writes = ", ".join(f"write{number} AS ({text})" for number, (text, _) in enumerate(along_with))
        sql = f"WITH {writes} {sql}"
        params = (*(value for _, values in along_with for value in values), *params)
    if database.connection is None or not database.health_check_done:
        database.cursor().close()  # Connects, or replaces a connection that has died.
    text, own = _preparing_cursor(database, sql)
    cursor = database.make_debug_cursor(own) if database.queries_logged else database.make_cursor(own)
    cursor.execute(text, params)
    return [] if own.rownumber is None else own.fetchall()


def _preparing_cursor(database: Any, sql: str) -> tuple[str, Any]:
    """Only psycopg's own cursor prepares statements. Given the same text again, it keeps its converters."""
    # A plan made for a small table would outlive an import, so the text changes now and then.
    period = time.monotonic() // PLAN_SECONDS
    cursors: dict[str, tuple[str, Any]]
    kept_for, cursors = getattr(database, "preparing_cursors", (None, {}))
    if kept_for != (database.connection, period) or len(cursors) > MOST_CURSORS:
        cursors = {}
        database.preparing_cursors = (database.connection, period), cursors
    if sql not in cursors:
        from psycopg import Cursor  # Slow to load, and SQLite has no need of it.

        with database.wrap_database_errors:
            cursors[sql] = f"{sql} -- {period}", Cursor(database.connection)
    return cursors[sql]


def columns_of(model: type[models.Model]) -> str:
    """The select list that `instance_of` reads."""
    return ", ".join(f'"{model._meta.db_table}"."{field.column}"' for field in model._meta.concrete_fields)


def instance_of(model: type[Row], row: list[Any]) -> Row:
    database = connections[DEFAULT_DB_ALIAS]
    for position, convert, column in _converters(model):
        row[position] = convert(row[position], column, database)
    return model.from_db(DEFAULT_DB_ALIAS, _attribute_names(model), row)


def changes_to(instance: models.Model, before: dict[str, Any]) -> list[Statement]:
    """What writes the fields that differ from `before`, a copy of its `vars`: numbers, text or booleans."""
    now, meta = vars(instance), instance._meta
    if not (changed := {name: now[name] for name in before if now[name] != before[name]}):
        return []
    columns = ", ".join(f"{name} = %s" for name in changed)
    sql = f"UPDATE {meta.db_table} SET {columns} WHERE {meta.pk.column} = %s"
    return [(sql, [*changed.values(), instance.pk])]


def run_all(writes: Sequence[Statement]) -> None:
    if writes:
        *others, (sql, params) = writes
        run(sql, *params, along_with=others)


@contextmanager
def saving_changes(instance: Row) -> Iterator[Row]:
    before = dict(vars(instance))
    yield instance
    run_all(changes_to(instance, before))


@cache
def _attribute_names(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


@cache
def _converters(model: type[models.Model]) -> list[tuple[int, Callable[..., Any], Any]]:
    database = connections[DEFAULT_DB_ALIAS]
    columns = [field.cached_col for field in model._meta.concrete_fields]
    return [
        (position, convert, column)
        for position, column in enumerate(columns)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database)
    ]
