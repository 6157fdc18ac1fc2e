"""The few details of published rows that a later import may change, and its withdrawal restores."""

import re
from typing import Any

import orjson
from django.db import connection, transaction

from annotations.models import Query
from projects.db.bulk import chunks
from projects.models import Project

QUERY_DETAILS = ("query_id", "text", "context", "group", "tags", "twin_key")


def revise_queries(project: Project, details_by_pk: dict[int, dict[str, Any]]) -> None:
    """A withdrawn query gives up its id to one that takes it."""
    takers = {details["query_id"]: pk for pk, details in details_by_pk.items()}
    displaced = {
        pk: {"query_id": f"{query_id} (withdrawn {pk})"}
        for chunk in chunks(list(takers))
        for pk, query_id in project.queries.filter(query_id__in=chunk).values_list("pk", "query_id")
        if takers[query_id] != pk
    }
    revise_rows(Query, displaced)
    revise_rows(Query, details_by_pk)


def id_before_withdrawal(query_id: str) -> str:
    return re.sub(r" \(withdrawn \d+\)$", "", query_id)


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
