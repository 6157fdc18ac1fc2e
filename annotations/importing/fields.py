"""The project's fields, and those that an import adds."""

from collections.abc import Iterable
from typing import Any

from annotations.importing.staging import Staging
from annotations.models import Field
from formats import limits
from formats.columns import Column, KnownField, KnownFields
from formats.mapping import plain
from formats.problems import BadFile

_COLUMNS = ["name", "type", "shown", "feature", "position", "packed", "sparse"]


def known_fields(fields: Iterable[Field]) -> KnownFields:
    return KnownFields(KnownField(field.name, field.type, field.packed) for field in fields)


class Fields:
    """A field that the project has keeps the type and the use that an admin gave it."""

    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        stored = list(staging.project.fields.all())
        self.by_name = {field.name: field for field in stored if field.source_id in staging.published}
        self._withdrawn = {field.name: field for field in stored if field.source_id in staging.withdrawn}
        self._withdrawn_columns: dict[int, dict[str, Any]] = {}
        self._position = max((field.position for field in stored), default=-1)
        self.known = known_fields(self.by_name.values())

    def add(self, columns: list[Column], *, sparse: bool) -> None:
        new: dict[str, Field] = {}
        for column in columns:
            if field := self.by_name.get(column.name):
                self._check(field, column)
                self._staging.rely_on([field.source_id])
            elif column.name not in new:
                self._position += 1
                storage = {"packed": column.packed, "sparse": sparse and column.packed}
                uses = _default_uses(column.role, column.type)
                new[column.name] = Field(name=column.name, position=self._position, **storage, **uses)
        if new:
            self._write(list(new.values()))

    def _check(self, field: Field, column: Column) -> None:
        if field.packed != column.packed or (field.type != "number" and column.role == "feature"):
            was = "a feature of candidates" if field.packed else "a field of documents"
            raise BadFile(
                f"The project has this name as {was}. Rename the column, or ignore it.", column=column.header
            )

    def _write(self, fields: list[Field]) -> None:
        self.by_name.update({field.name: field for field in fields})
        for packed, what, limit in (True, "features", limits.FEATURES), (False, "fields", limits.FIELDS):
            if sum(field.packed == packed for field in self.by_name.values()) > limit:
                raise BadFile(f"The project would have more {what} than the limit of {limit:,}.")
            self._staging.counts[what] += sum(field.packed == packed for field in fields)
        fresh = [field for field in fields if not self._revive(field)]
        rows = [[getattr(field, name) for name in _COLUMNS] for field in fresh]
        pks = self._staging.insert_for_keys(Field, _COLUMNS, rows, project=self._staging.project)
        for field, pk in zip(fresh, pks, strict=True):
            field.pk = pk
        for field in fields:
            self.known.add(KnownField(field.name, field.type, field.packed))

    def _revive(self, field: Field) -> bool:
        """Takes a withdrawn field's row, and whatever an admin had changed in it."""
        alike = (name for name in self._withdrawn if plain(name) == plain(field.name))
        old = self._withdrawn.pop(field.name if field.name in self._withdrawn else next(alike, ""), None)
        if old is None:
            return False
        field.pk, field.position = old.pk, old.position
        for name, default in self._defaults_of(old).items():
            if getattr(old, name) != default and not (name == "type" and field.packed):
                setattr(field, name, getattr(old, name))
        self._staging.revive(Field, [field.pk], **{name: getattr(field, name) for name in _COLUMNS})
        return True

    def _defaults_of(self, field: Field) -> dict[str, Any]:
        """What its import had made of a withdrawn field."""
        if field.source_id not in self._withdrawn_columns:
            columns = [column for table in field.source.tables for column in table["columns"]]
            self._withdrawn_columns[field.source_id] = {one["name"]: one for one in reversed(columns)}
        column = self._withdrawn_columns[field.source_id].get(field.name)
        if column is None:
            return _default_uses("feature" if field.packed else "field", field.type)
        return _default_uses(column["role"], column["type"])


def _default_uses(role: str, type: str) -> dict[str, Any]:
    is_feature = role == "feature" or (role != "hidden" and type in ("text", "markdown"))
    return {"type": type, "shown": role not in ("feature", "hidden"), "feature": is_feature}
