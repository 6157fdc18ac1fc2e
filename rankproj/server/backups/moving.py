"""From a SQLite file into PostgreSQL: every row with the id that it had, in one transaction."""

from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, connections, transaction
from tqdm import tqdm

from projects.db.bulk import insert_rows
from projects.web.errors import Refusal
from rankproj.archives.packing import stored_batches

SOURCE = "moving"


def move_to_postgresql(path: Path) -> None:
    """`path` is a copy, since it is first migrated to this version's tables."""
    settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": {}}
    connections.settings[SOURCE] = {**connection.settings_dict, **settings}
    models = apps.get_models(include_auto_created=True)
    tables = [model._meta.db_table for model in models]
    with closing(connections[SOURCE]) as source:
        call_command("migrate", database=SOURCE, verbosity=0, interactive=False, skip_checks=True)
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
