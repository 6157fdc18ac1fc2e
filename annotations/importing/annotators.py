"""Annotators named in files. None of them is a member, whatever their name, until an admin links the two."""

import re

import polars as pl

from annotations.identity import free_name
from annotations.importing.staging import Staging
from annotations.models import Annotator, Import
from formats.problems import BadFile, quote

_BY_MODEL = pl.col("annotator_kind") == "model"


def annotator_name(table: str) -> pl.Expr:
    """A model's labels must be told from people's and from other models', so it is named for its file."""
    file = re.sub(r"(?<=.)\.[a-z]+(\.(gz|bz2|xz|zst))?$", "", table)[-200:] or "unnamed model"
    return pl.col("annotator").fill_null(pl.when(_BY_MODEL).then(pl.lit(file)))


class Annotators:
    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        stored = list(staging.project.annotators.all())
        self._taken = {one.name for one in stored}
        self._withdrawn = {one.imported_name: one for one in stored if one.source_id in staging.withdrawn}
        visible = {None, *staging.published}
        self._known = {one.imported_name: one for one in stored if one.source_id in visible}

    def pks(self, rows: pl.DataFrame) -> pl.Series:
        """For each row's `line`, `name` and `annotator_kind`; null where it names nobody."""
        named = rows.select("line", "name", is_model=_BY_MODEL).drop_nulls("name")
        named = named.unique(["name", "is_model"], keep="first", maintain_order=True)
        kinds = named.group_by("name", maintain_order=True).agg(pl.col("is_model").max())
        self._write({name: is_model for name, is_model in kinds.iter_rows() if name not in self._known})
        for line, name, is_model in named.iter_rows():
            if is_model is not None and is_model != self._known[name].is_model:
                raise BadFile(f"The annotator {quote(name)} cannot be both a person and a model.", line=line)
        self._staging.rely_on({self._known[name].source_id for name in kinds["name"]})
        pks = {name: self._known[name].pk for name in kinds["name"]}
        return rows["name"].replace_strict(pks, default=None, return_dtype=pl.Int64)

    def _write(self, kinds: dict[str, bool | None]) -> None:
        """`kinds` says of each new name whether it is a model's, or None where the file does not say."""
        fresh = []
        for name, is_model in kinds.items():
            if old := self._withdrawn.get(name):
                marked_by_admin = old.is_model and not _states_kinds(old.source)
                old.is_model = marked_by_admin if is_model is None else is_model
                self._staging.revive(Annotator, [old.pk], is_model=old.is_model)
                self._known[name] = old
            else:
                shown = free_name(name, "imported", self._taken)
                self._taken.add(shown)
                fresh.append(Annotator(name=shown, imported_name=name, is_model=bool(is_model)))
        columns = ["name", "imported_name", "is_model"]
        rows = [(one.name, one.imported_name, one.is_model) for one in fresh]
        pks = self._staging.insert_for_keys(Annotator, columns, rows, project=self._staging.project)
        for one, pk in zip(fresh, pks, strict=True):
            one.pk = pk
            self._known[one.imported_name] = one
        self._staging.counts["annotators"] += len(kinds)


def _states_kinds(source: Import | None) -> bool:
    roles = (column["role"] for table in source.tables for column in table["columns"]) if source else ()
    return "annotator_kind" in roles or bool(source and source.mapping.get("annotator_kind"))
