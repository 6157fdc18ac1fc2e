"""The tables that hold a project's rows. They are found by their relations, so a new one needs no entry."""

from collections import deque
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db.models import ForeignKey, QuerySet

from projects.models import Project

Keys = tuple[Any, ...]


@dataclass(frozen=True)
class ProjectTable:
    model: Any
    # The foreign keys that lead from a row to its project.
    path: Keys

    @property
    def owner(self) -> str:
        return "__".join(key.name for key in self.path)

    def rows_of(self, project: Project) -> QuerySet[Any]:
        return self.model._base_manager.filter(**{self.owner: project.pk}).order_by()


def foreign_keys(model: Any) -> list[ForeignKey]:
    return [field for field in model._meta.concrete_fields if isinstance(field, ForeignKey)]


@cache
def project_tables() -> list[ProjectTable]:
    """Each comes before those that it points at."""
    paths = {model: path for model in apps.get_models(include_auto_created=True) if (path := _path(model))}
    targets = {model: {key.related_model for key in foreign_keys(model)} - {model} for model in paths}
    order = list(TopologicalSorter(targets).static_order())
    return [ProjectTable(model, paths[model]) for model in reversed(order) if model in paths]


def outer_tables() -> list[ProjectTable]:
    """Those that can be emptied while the project's other rows can still be found. They hold its bulk."""
    inner = {key.related_model for table in project_tables() for key in table.path}
    for table in project_tables():
        if table.model in inner:
            inner |= {key.related_model for key in foreign_keys(table.model)}
    return [table for table in project_tables() if table.model not in inner]


def _path(model: Any) -> Keys:
    """The shortest. Of equal ones, that which ends in a constraint, since only large tables lack one."""
    found = []
    waiting: deque[tuple[Any, Keys]] = deque([(model, ())])
    while waiting:
        reached, path = waiting.popleft()
        if reached is Project:
            found.append(path)
        keys = [key for key in foreign_keys(reached) if not key.null and key not in path]
        waiting.extend((key.related_model, (*path, key)) for key in keys)
    return min(filter(None, found), key=lambda path: (len(path), not path[-1].db_constraint), default=())
