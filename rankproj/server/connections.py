"""What Tiebreak checks of a database connection."""

import sqlite3
import time
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

from projects.errors import Refusal

# The first with RETURNING, which judging needs.
OLDEST_SQLITE = (3, 35)
TRUSTED_SECONDS = 1


def refuse_old_sqlite(connection: Any, **signal: Any) -> None:
    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Refusal(
            f"Tiebreak needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Use a Python that brings its own, such as one from "
            "`uv python install` or conda, or set DATABASE_URL to a PostgreSQL database."
        )


def keep_cache_small(connection: Any, **signal: Any) -> None:
    """For a web process, in which every thread would fill a cache that is sized for imports."""
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA cache_size=-4000")


def trust_busy_connection(**signal: Any) -> None:
    """Django checks the connection before each request, which costs a round trip. Once a second will do."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if (now := time.monotonic()) < getattr(database, "trusted_until", 0):
        database.health_check_done = True
    else:
        database.trusted_until = now + TRUSTED_SECONDS
