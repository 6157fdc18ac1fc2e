"""Annotators named in files. They have no log-in, unless a member judges under the same name."""

import polars as pl

from annotations.importing.staging import Staging
from annotations.models import Annotator
from formats.problems import BadFile, quote

# A model's labels must be told from people's, so a model with no name gets one.
UNNAMED_MODEL = "unnamed model"


class Annotators:
    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._known: dict[str, tuple[int, bool]] = {}
        self._sources: dict[str, int | None] = {}
        self._hidden: dict[str, int] = {}
        stored = staging.project.annotators.values_list("pk", "name", "is_model", "source")
        for pk, name, is_model, source in stored:
            if source is None or source in staging.published:
                self._known[name], self._sources[name] = (pk, is_model), source
            else:
                self._hidden[name] = pk

    def pks(self, judgments: pl.DataFrame) -> pl.Series:
        """For each judgment; null where it names nobody."""
        by_model = pl.col("annotator_kind") == "model"
        rows = judgments.select(
            "line",
            name=pl.col("annotator").fill_null(pl.when(by_model).then(pl.lit(UNNAMED_MODEL))),
            is_model=by_model,
        )
        named = rows.drop_nulls("name").unique(["name", "is_model"], keep="first", maintain_order=True)
        kinds = named.group_by("name", maintain_order=True).agg(pl.col("is_model").any())
        self._write([(name, is_model) for name, is_model in kinds.iter_rows() if name not in self._known])
        for line, name, is_model in named.iter_rows():
            if is_model is not None and is_model != self._known[name][1]:
                raise BadFile(f"The annotator {quote(name)} cannot be both a person and a model.", line=line)
        self._staging.rely_on({self._sources.get(name) for name in kinds["name"]})
        pks = {name: self._known[name][0] for name in kinds["name"]}
        return rows["name"].replace_strict(pks, default=None, return_dtype=pl.Int64)

    def _write(self, annotators: list[tuple[str, bool]]) -> None:
        fresh = [annotator for annotator in annotators if annotator[0] not in self._hidden]
        pks = self._staging.insert_for_keys(
            Annotator, ["name", "is_model"], fresh, project=self._staging.project
        )
        self._known.update({name: (pk, is_model) for (name, is_model), pk in zip(fresh, pks, strict=True)})
        for name, is_model in annotators:
            if name in self._hidden:
                self._staging.adopt(Annotator, [self._hidden[name]], is_model=is_model)
                self._known[name] = self._hidden[name], is_model
        self._staging.counts["annotators"] += len(annotators)
