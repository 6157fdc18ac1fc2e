"""What Tiebreak checks of a database connection."""

import sqlite3
from typing import Any

from projects.web.errors import Refusal

# The first with RETURNING, which judging needs.
OLDEST_SQLITE = (3, 35)


def refuse_old_sqlite(connection: Any, **signal: Any) -> None:
    if connection.vendor == "sqlite" and sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Refusal(
            f"Tiebreak needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Use a Python that brings its own, such as one from "
            "`uv python install` or conda, or set DATABASE_URL to a PostgreSQL database."
        )
