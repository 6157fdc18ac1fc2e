"""The project's fields, and those that an import adds."""

from collections.abc import Iterable

from annotations.importing.staging import Staging
from annotations.models import Field
from formats import limits
from formats.columns import Column, KnownField, KnownFields
from formats.problems import BadFile


def known_fields(fields: Iterable[Field]) -> KnownFields:
    return KnownFields(KnownField(field.name, field.type, field.packed) for field in fields)


class Fields:
    """A field that the project has keeps the type and the use that an admin gave it."""

    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        stored = list(staging.project.fields.all())
        self.by_name = {field.name: field for field in stored if field.source_id in staging.published}
        self._hidden = {field.name: field.pk for field in stored if field.name not in self.by_name}
        self._position = max((field.position for field in self.by_name.values()), default=-1)
        self.known = known_fields(self.by_name.values())

    def add(self, columns: list[Column], *, sparse: bool) -> None:
        new: dict[str, Field] = {}
        for column in columns:
            if field := self.by_name.get(column.name):
                self._check(field, column)
                self._staging.rely_on([field.source_id])
            elif column.name not in new:
                self._position += 1
                new[column.name] = Field(
                    name=column.name,
                    type=column.type,
                    shown=column.role not in ("feature", "hidden"),
                    feature=column.role == "feature"
                    or (column.role != "hidden" and column.type in ("text", "markdown")),
                    position=self._position,
                    packed=column.packed,
                    sparse=sparse and column.packed,
                )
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
        names = ["name", "type", "shown", "feature", "position", "packed", "sparse"]
        fresh = [field for field in fields if field.name not in self._hidden]
        rows = [[getattr(field, name) for name in names] for field in fresh]
        pks = self._staging.insert_for_keys(Field, names, rows, project=self._staging.project)
        for field, pk in zip(fresh, pks, strict=True):
            field.pk = pk
        for field in fields:
            self.known.add(KnownField(field.name, field.type, field.packed))
            if field.name in self._hidden:
                field.pk = self._hidden[field.name]
                self._staging.adopt(Field, [field.pk], **{name: getattr(field, name) for name in names})
