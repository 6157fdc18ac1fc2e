"""Long reads that see the database at one moment, and hold up no writer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

# Small enough to stay in the processor's cache, and to be freed before the garbage collector looks.
ROWS_A_BATCH = 250
# `atomic` will not do: on SQLite it takes the write lock, and on PostgreSQL it sees later commits.
_BEGIN = {
    "sqlite": "BEGIN DEFERRED",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
}


@contextmanager
def snapshot(database: Any) -> Iterator[None]:
    """Nothing may be written through `database` inside it."""
    if database.in_atomic_block:
        yield
        return
    # Should a response never be closed, this also makes Django drop the connection before the next request.
    database.set_autocommit(False)
    try:
        with database.cursor() as cursor:
            cursor.execute(_BEGIN[database.vendor])
        yield
    finally:
        database.rollback()
        database.set_autocommit(True)


def in_snapshot() -> bool:
    return not (connection.in_atomic_block or connection.get_autocommit())


def row_batches(
    values: QuerySet[Any, Any], database: Any = connection, size: int = ROWS_A_BATCH
) -> Iterator[list[tuple[Any, ...]]]:
    """A `values_list` as the database gives it, without Django's conversion of each cell."""
    try:
        statement = values.query.get_compiler(connection=database).as_sql()
    except EmptyResultSet:
        return
    with database.chunked_cursor() as cursor:
        cursor.execute(*statement)
        while rows := cursor.fetchmany(size):
            yield rows
