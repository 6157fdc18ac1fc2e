"""Prepared statements for the few queries that every request, or every judgment, runs."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django.db import connection

PLAN_SECONDS = 15


def prepared_statements() -> AbstractContextManager[Any]:
    """Planning is half of PostgreSQL's work on these. SQLite keeps its plans by itself."""
    return connection.execute_wrapper(_prepare) if connection.vendor == "postgresql" else nullcontext()


def _prepare(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    from psycopg import Cursor  # Slow to load, and SQLite has no need of it.

    # Django's cursor writes the parameters into the text, so only psycopg's own can prepare.
    context["cursor"].cursor = Cursor(context["connection"].connection)
    # A plan made for a small table would outlive an import, so the text changes now and then.
    return execute(f"{sql} -- {time.monotonic() // PLAN_SECONDS}", params, many, context)
