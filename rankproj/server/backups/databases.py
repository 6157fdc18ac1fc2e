"""Copying a database with its own tools, which give one moment's state while people keep writing."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.db import connection

from projects.errors import Refusal


def dump(path: Path) -> None:
    if connection.vendor == "postgresql":
        _run_tool("pg_dump", "--format=custom", "--file", path)
        return
    connection.ensure_connection()
    with closing(sqlite3.connect(path)) as copy, connection.wrap_database_errors:
        connection.connection.backup(copy)


def load(path: Path) -> None:
    """Replaces this installation's database with a dump of the same kind."""
    if connection.vendor == "postgresql":
        # The dump may be older than these tables, so its own DROP statements might not cover them.
        tables = [*connection.introspection.django_table_names(), "django_migrations"]
        with connection.cursor() as cursor:
            cursor.execute(
                f"DROP TABLE IF EXISTS {', '.join(map(connection.ops.quote_name, tables))} CASCADE"
            )
        _run_tool("pg_restore", "--single-transaction", "--no-owner", "--no-privileges", path)
        return
    connection.ensure_connection()
    with closing(sqlite3.connect(path)) as copy, connection.wrap_database_errors:
        copy.backup(connection.connection)


def applied_migrations(path: Path, vendor: str) -> set[tuple[str, str]]:
    """The app and name of each migration that the dump's database had been through."""
    if vendor == "postgresql":
        script = _run("pg_restore", "--data-only", "--table=django_migrations", "--file=-", path)
        return set(re.findall(r"^\d+\t(\S+)\t(\S+)\t", script, re.MULTILINE))
    try:
        with closing(sqlite3.connect(path)) as copy:
            return set(copy.execute("SELECT app, name FROM django_migrations"))
    except sqlite3.DatabaseError as error:
        raise Refusal(f"The backup's database cannot be read, so nothing was restored: {error}") from error


def _find_tool(name: str) -> str:
    if program := shutil.which(name):
        return program
    raise Refusal(f"This needs {name}, at least as new as the server. On Debian it is in postgresql-client.")


def _run_tool(name: str, *arguments: str | Path) -> None:
    # The password goes in the environment, where other users of the machine cannot read it.
    (_, *server, database), env = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    _run(name, *server, "--no-password", "--dbname", database, *arguments, env=env)


def _run(name: str, *arguments: str | Path, env: dict[str, str] | None = None) -> str:
    command = [_find_tool(name), *arguments]
    result = subprocess.run(command, env={**os.environ, **(env or {})}, capture_output=True, text=True)
    if result.returncode:
        raise Refusal(f"{name} failed: {result.stderr.strip()}")
    return result.stdout
