"""Reading and writing rows by the million, where model instances would cost ten times the time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection, models, transaction
from numpy.typing import NDArray

FETCH_SIZE = 50_000
ROWS_A_STATEMENT = 250
ROWS_A_TRANSACTION = 2500

Item = TypeVar("Item")


def chunks(items: Sequence[Item], size: int = ROWS_A_TRANSACTION) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def insert_rows(
    model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence[Any]], **same: Any
) -> None:
    """Inserts `rows` of ready database values for the fields `names`, in one transaction.

    `same` gives Python values that all rows share. Every other field takes its default.
    """
    fields = {field.name: field for field in model._meta.concrete_fields}
    shared = [field for name, field in fields.items() if name not in names and not field.primary_key]
    template = model(**same)
    tail = tuple(field.get_db_prep_save(field.pre_save(template, True), connection) for field in shared)
    quote = connection.ops.quote_name
    columns = [quote(str(field.column)) for field in [*(fields[name] for name in names), *shared]]
    target = f"{quote(model._meta.db_table)} ({', '.join(columns)})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((*row, *tail))
            return
        # Binding the shared values once a statement is twice as fast as `executemany`.
        remaining, slots = iter(rows), f"({', '.join('?' * len(names))})"
        while batch := list(islice(remaining, ROWS_A_STATEMENT)):
            values = ", ".join([slots] * len(batch))
            sql = f"INSERT INTO {target} SELECT *{', ?' * len(tail)} FROM (VALUES {values})"
            connection.connection.execute(sql, [*tail, *chain.from_iterable(batch)])


def read_numbers(queryset: models.QuerySet[Any], *names: str) -> NDArray[np.float64]:
    """The named numeric fields as an array of fields × rows, with NaN for NULL."""
    parts = [np.empty((0, len(names)))]
    try:
        sql, params = queryset.values_list(*names).query.sql_with_params()
    except EmptyResultSet:
        return parts[0].T
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        while rows := cursor.fetchmany(FETCH_SIZE):
            parts.append(np.array(rows, dtype=np.float64))
    return np.concatenate(parts).T
