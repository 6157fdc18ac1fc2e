"""The few details of published rows that a later import may change, and its withdrawal restores."""

from typing import Any

import orjson
from django.db import connection, transaction

QUERY_DETAILS = ("query_id", "text", "context", "group", "tags", "twin_key")


def revise_rows(model: Any, values_by_pk: dict[int, dict[str, Any]]) -> None:
    """Sets the same text or JSON fields of many rows. `bulk_update` is slow, and holds the lock."""
    if not values_by_pk:
        return
    fields = [model._meta.get_field(name) for name in next(iter(values_by_pk.values()))]
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(field.column)} = %s" for field in fields)
    rows: list[list[Any]] = [
        [*(_as_text(values[field.name]) for field in fields), pk] for pk, values in values_by_pk.items()
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE id = %s", rows)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()
