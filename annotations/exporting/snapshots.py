"""Long reads that see the database at one moment, and hold up no writer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.models import QuerySet

ROWS_A_BATCH = 5000
# `atomic` will not do: on SQLite it takes the write lock, and on PostgreSQL it sees later commits.
_BEGIN = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@contextmanager
def snapshot(database: Any) -> Iterator[None]:
    """Nothing may be written through `database` inside it."""
    if database.in_atomic_block:
        yield
        return
    with database.cursor() as cursor:
        cursor.execute(_BEGIN[database.vendor])
    try:
        yield
    finally:
        database.rollback()


def row_batches(
    values: QuerySet[Any, Any], database: Any = connection, size: int = ROWS_A_BATCH
) -> Iterator[list[tuple[Any, ...]]]:
    """A `values_list` as the database gives it, without Django's conversion of each cell."""
    with database.chunked_cursor() as cursor:
        cursor.execute(*values.query.get_compiler(connection=database).as_sql())
        while rows := cursor.fetchmany(size):
            yield rows
