"""Reading and writing rows by the million, where model instances would cost ten times the time."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
import orjson
from django.core.exceptions import EmptyResultSet
from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

ROWS_A_STATEMENT = 250
ROWS_A_TRANSACTION = 2500
# A packed row may hold megabytes.
ROWS_A_DELETION = 500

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


def among(pks: Iterable[int]) -> RawSQL:
    """For `pk__in`, with no limit on their number, and without Django's work on each."""
    return RawSQL(",".join(str(int(pk)) for pk in pks) or "NULL", [])


def read_numbers(queryset: models.QuerySet[Any], *names: str) -> NDArray[np.float64]:
    """The named numeric fields as an array of fields × rows, with NaN for NULL.

    The database sends each column as one JSON array, which is read twice as fast as a tuple for each row.
    """
    compiler = queryset.values_list(*names).query.get_compiler(connection=connection)
    try:
        sql, params = compiler.as_sql()
    except EmptyResultSet:
        return np.empty((len(names), 0))
    columns = [f"c{place}" for place in range(len(names))]
    is_real = [isinstance(selected.output_field, models.FloatField) for selected, *_ in compiler.select]
    arrays = ", ".join(map(_json_array, columns, is_real))
    with connection.cursor() as cursor:
        cursor.execute(f"WITH found ({', '.join(columns)}) AS ({sql}) SELECT {arrays} FROM found", params)
        numbers = np.array([np.array(orjson.loads(text or "[]"), np.float64) for text in cursor.fetchone()])
    numbers[is_real] /= 4
    return numbers


def delete_in_batches(rows: models.QuerySet[Any], between: Callable[[], None]) -> None:
    """In short transactions, with a pause after each in which SQLite's other writers get their turn."""
    for pks in chunks(read_numbers(rows, "pk")[0].tolist(), ROWS_A_DELETION):
        between()
        started = time.monotonic()
        rows.model._base_manager.filter(pk__in=among(pks)).delete()
        if connection.vendor == "sqlite":
            time.sleep(min(time.monotonic() - started, 0.1))


def _json_array(column: str, is_real: bool) -> str:
    """Real numbers are sent as quarters, which makes votes whole and loses nothing."""
    value = f"({column} * 4)" if is_real else column
    if connection.vendor == "postgresql":
        return f"array_to_json(array_agg({value}))::text"
    if not is_real:
        return f"json_group_array({value})"
    # SQLite's JSON keeps only 15 digits. `quote` keeps all, and is slow.
    whole = f"CAST({value} AS integer)"
    return (
        f"'[' || group_concat(CASE WHEN {value} = {whole} THEN {whole} ELSE lower(quote({value})) END) || ']'"
    )
