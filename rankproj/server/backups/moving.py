"""From a SQLite file into PostgreSQL: every row with the id that it had, in one transaction."""

from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.utils import ConnectionHandler
from tqdm import tqdm

from projects.db.bulk import insert_rows
from projects.errors import Refusal
from rankproj.archives.packing import stored_batches


def move_to_postgresql(path: Path) -> None:
    """`path` must have this version's tables."""
    sqlite = ConnectionHandler({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}})
    models = apps.get_models(include_auto_created=True)
    tables = [model._meta.db_table for model in models]
    with closing(sqlite["default"]) as source:
        try:
            with transaction.atomic():
                connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
                for model in tqdm(models, unit="table", leave=False, disable=None):
                    fields = list(model._meta.concrete_fields)
                    batches = stored_batches(model._base_manager.order_by(), fields, source)
                    insert_rows(
                        model, [one.name for one in fields], (row for rows in batches for row in rows)
                    )
                with connection.cursor() as cursor:
                    for statement in [*connection.ops.sequence_reset_sql(no_style(), models), "ANALYZE"]:
                        cursor.execute(statement)
        except (DataError, IntegrityError) as error:
            raise Refusal(f"PostgreSQL refused a row, so nothing was moved: {error}") from error
