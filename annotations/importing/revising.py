"""The few details of published rows that a later import may change, and its withdrawal restores."""

from typing import Any

from django.db import connection, transaction

QUERY_DETAILS = ("query_id", "text", "context", "group", "tags", "twin_key")


def revise_rows(model: Any, values_by_pk: dict[int, dict[str, Any]]) -> None:
    """Sets the same fields of many rows. `bulk_update` would hold the write lock fifty times as long."""
    if not values_by_pk:
        return
    fields = [model._meta.get_field(name) for name in next(iter(values_by_pk.values()))]
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(field.column)} = %s" for field in fields)
    with connection.cursor() as cursor:
        rows = [
            [*(field.get_db_prep_save(values[field.name], cursor.db) for field in fields), pk]
            for pk, values in values_by_pk.items()
        ]
        with transaction.atomic():
            cursor.executemany(f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE id = %s", rows)
