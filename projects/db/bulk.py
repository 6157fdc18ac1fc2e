"""Reading and writing rows by the million, where model instances would cost ten times the time."""

import io
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import orjson
from django.core.exceptions import EmptyResultSet
from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

if TYPE_CHECKING:
    import polars as pl  # Slow to load.

ROWS_A_STATEMENT = 250
ROWS_A_TRANSACTION = 2500
# A packed row may hold megabytes.
ROWS_A_DELETION = 500
_CELLS_A_STATEMENT = 3750
_SENT_AS_THEY_ARE = {"bytea", "boolean", "smallint", "integer", "bigint"}

Item = TypeVar("Item")


def chunks(items: Sequence[Item], size: int = ROWS_A_TRANSACTION) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def insert_rows(
    model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence[Any]], **same: Any
) -> None:
    """Inserts `rows` of ready database values for the fields `names`, in one transaction.

    `same` gives Python values that all rows share. Every other field takes its default.
    """
    target, types, tail = _layout(model, names, same)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            remaining = iter(rows)
            while batch := list(islice(remaining, ROWS_A_STATEMENT)):
                _insert_cells(target, len(names), list(chain.from_iterable(batch)), tail)
            return
        # As text, bytes would be sent in hexadecimal.
        is_binary = "bytea" in types and set(types) <= _SENT_AS_THEY_ARE
        with cursor.copy(f"COPY {target} FROM STDIN (FORMAT {'binary' if is_binary else 'text'})") as copy:
            if is_binary:
                copy.set_types(types)
            for row in rows:
                copy.write_row((*row, *tail))


def insert_frame(model: type[models.Model], frame: "pl.DataFrame", **same: Any) -> None:
    """As `insert_rows`, with a column of numbers, text or times for each field, and far faster."""
    import polars as pl

    target, _, tail = _layout(model, frame.columns, same)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            cells: list[Any] = [None] * (frame.width * frame.height)
            for place, column in enumerate(frame):
                values = column.to_list()
                if column.dtype == pl.Datetime:
                    values = list(map(connection.ops.adapt_datetimefield_value, values))
                cells[place :: frame.width] = values
            for some in chunks(cells, _CELLS_A_STATEMENT // frame.width * frame.width):
                _insert_cells(target, frame.width, some, tail)
            return
        # What is quoted is never taken for NULL.
        shared = "".join(
            "," if value is None else ',"' + str(value).replace('"', '""') + '"' for value in tail
        )
        lines = io.BytesIO()
        frame.write_csv(lines, include_header=False, quote_style="non_numeric", line_terminator=shared + "\n")
        with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
            copy.write(lines.getbuffer())


def _layout(
    model: type[models.Model], names: Sequence[str], same: dict[str, Any]
) -> tuple[str, list[str], tuple[Any, ...]]:
    """The table with its columns, `names` first; their types; and the values of those that follow."""
    fields = {field.name: field for field in model._meta.concrete_fields}
    shared = [field for name, field in fields.items() if name not in names and not field.primary_key]
    template, tail = model(**same), []
    for field in shared:
        value = field.pre_save(template, True)
        tail.append(value if isinstance(value, bytes) else field.get_db_prep_save(value, connection))
    ordered, quote = [*(fields[name] for name in names), *shared], connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in ordered)})"
    return target, [str(field.db_type(connection)) for field in ordered], tuple(tail)


def _insert_cells(target: str, width: int, cells: Sequence[Any], tail: tuple[Any, ...]) -> None:
    """For SQLite. Binding the shared values once a statement is twice as fast as `executemany`."""
    values = ", ".join([f"({', '.join('?' * width)})"] * (len(cells) // width))
    sql = f"INSERT INTO {target} SELECT *{', ?' * len(tail)} FROM (VALUES {values})"
    connection.connection.execute(sql, [*tail, *cells])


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
        numbers = np.array([_parsed(text or "[]") for text in cursor.fetchone()], np.float64)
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


def _parsed(array: str) -> NDArray[Any]:
    """Whole numbers are read twice as fast where no Python object is made for each."""
    if array.encode().translate(None, b"0123456789,") == b"[]":
        return np.fromstring(array[1:-1], np.int64, sep=",")
    return np.fromiter(orjson.loads(array), np.float64)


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
