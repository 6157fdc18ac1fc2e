"""An archive names the migrations that its tables were at, so that any later version can read it."""

from functools import cache

from django.db.migrations.graph import MigrationGraph
from django.db.migrations.loader import MigrationLoader

from rankproj.archives.tables import CARRIED

# Each app's newest migration.
Migrations = dict[str, str]

# Archives of version 1 name none.
FIRST_MIGRATIONS: Migrations = dict.fromkeys(["projects", "annotations", "training"], "0001_initial")


@cache
def _graph() -> MigrationGraph:
    return MigrationLoader(None).graph


def current_migrations() -> Migrations:
    carried = {table.model._meta.app_label for table in CARRIED}
    return {app: name for app, name in _graph().leaf_nodes() if app in carried}


def are_known(migrations: Migrations) -> bool:
    return all(migration in _graph().nodes for migration in migrations.items())
