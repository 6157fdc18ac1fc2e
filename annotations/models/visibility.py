from typing import Any, Self, TypeVar

from django.db import models
from django.db.models.expressions import RawSQL

from projects.models import Project

Row = TypeVar("Row", bound=models.Model)

# For foreign keys in tables of millions of rows. What they point at is retired or hidden rather than deleted,
# and a constraint and an index on each would halve the speed of an import.
UNCHECKED: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "db_index": False}
UNCHECKED_INDEXED: dict[str, Any] = {**UNCHECKED, "db_index": True}


def hidden_imports(project: Project) -> RawSQL:
    """A subquery, so that a statement sees an import wholly or not at all.

    Nearly every statement has it. Building it with the ORM costs a quarter of ranking a stored query.
    """
    sql = "SELECT id FROM annotations_import WHERE project_id = %s AND status <> 'published'"
    return RawSQL(sql, [project.pk])


class ImportedRows(models.QuerySet[Row]):
    def published(self, project: Project) -> Self:
        """Leaves out the rows of the project's imports that are under way, failed or withdrawn."""
        return self.exclude(source__in=hidden_imports(project))

    def visible(self, project: Project) -> Self:
        """The project's published rows, for models that have a `project`."""
        return self.filter(project=project).published(project)


def published_sql(alias: str) -> str:
    """`ImportedRows.published`, for a row of plain SQL."""
    return f"(SELECT status FROM annotations_import WHERE id = {alias}.source_id) = 'published'"
