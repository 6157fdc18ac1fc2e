"""Writing an import's rows while they are still hidden, and clearing them if it fails.

Until it is published, an import only adds rows. What it changes in other rows waits for that transaction,
so an import that fails or is killed has changed nothing.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from django.db.models import Max
from numpy.typing import ArrayLike, NDArray

from annotations.importing.writer import Writer, hidden_transaction
from annotations.models import (
    Annotator,
    Candidate,
    ClickBlock,
    Document,
    FeatureBlock,
    Field,
    Import,
    Judgment,
    Query,
    Ranking,
    ScoreBlock,
)
from projects.db.bulk import ROWS_A_TRANSACTION, among, chunks, insert_frame, insert_rows, read_numbers
from projects.jobs import RunningJob

if TYPE_CHECKING:
    import polars as pl  # Slow to load.

Rows: TypeAlias = "Sequence[Sequence[Any]] | pl.DataFrame"
# They do not wait for the disk, so twice the usual number hold SQLite's lock no longer.
HIDDEN_ROWS_A_TRANSACTION = 2 * ROWS_A_TRANSACTION
# Rows come before those that they point at.
TABLES: list[Any] = [
    ClickBlock,
    Judgment,
    ScoreBlock,
    FeatureBlock,
    Document,
    Candidate,
    Ranking,
    Field,
    Annotator,
    Query,
]


def newest_pk(model: Any) -> int:
    return model.objects.aggregate(newest=Max("pk"))["newest"] or 0


class Staging:
    """What an import's writers share. In a dry run it writes nothing, and new rows get negative keys."""

    def __init__(self, source: Import, job: RunningJob) -> None:
        self.source, self.project, self.job = source, source.project, job
        self.writer = Writer()
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []
        published = self.project.imports.filter(status=Import.Status.PUBLISHED)
        self.published = {pk: str(key) for pk, key in published.values_list("pk", "key")}
        withdrawn = self.project.imports.filter(status=Import.Status.WITHDRAWN)
        self.withdrawn = set(withdrawn.values_list("pk", flat=True))
        self._revivals: list[tuple[Any, NDArray[np.int64], dict[str, Any]]] = []
        self._relied_on: set[int] = set()
        self._last_negative_key = 0
        if not source.dry_run:
            # Big tables have no index on `source`, so these marks say where to look for this import's rows.
            source.ledger = {"marks": {model.__name__: newest_pk(model) for model in TABLES}}
            source.save(update_fields=["ledger"])

    def rely_on(self, sources: Collection[int | None]) -> None:
        """Notes the imports whose rows this one uses, or would have repeated."""
        self._relied_on.update(source for source in sources if source in self.published)

    def builds_on(self) -> list[str]:
        """Without those that another of them builds on, or each version of a log would list all before it."""
        theirs = self.project.imports.filter(pk__in=among(self._relied_on)).values_list("ledger__builds_on")
        implied = {key for (keys,) in theirs for key in keys or ()}
        return sorted({self.published[source] for source in self._relied_on} - implied)

    def insert(self, model: Any, names: Sequence[str], rows: Rows, **same: Any) -> None:
        """The rows are there once `writer.wait` has returned."""
        if len(rows) and not self.source.dry_run:
            self.writer.soon(partial(self._insert, model, names, rows, same), len(rows))

    def insert_for_keys(self, model: Any, names: Sequence[str], rows: Rows, **same: Any) -> list[int]:
        """Inserts, and gives the new rows' primary keys."""
        if self.source.dry_run or not len(rows):
            self._last_negative_key -= len(rows)
            return list(range(self._last_negative_key, self._last_negative_key + len(rows)))
        mark = newest_pk(model)
        self.writer.now(partial(self._insert, model, names, rows, same), len(rows))
        # With one bound only, PostgreSQL reads the whole table until it has statistics of it.
        new_rows = model.objects.filter(source=self.source, pk__range=(mark + 1, newest_pk(model)))
        (pks,) = read_numbers(new_rows, "pk")
        return np.sort(pks).astype(np.int64).tolist()

    def _insert(self, model: Any, names: Sequence[str], rows: Rows, same: dict[str, Any]) -> None:
        for start in range(0, len(rows), HIDDEN_ROWS_A_TRANSACTION):
            chunk = rows[start : start + HIDDEN_ROWS_A_TRANSACTION]
            with hidden_transaction(self.job):
                if isinstance(chunk, Sequence):
                    insert_rows(model, names, chunk, source=self.source, **same)
                else:
                    named = chunk.rename(dict(zip(chunk.columns, names, strict=True)))
                    insert_frame(model, named, source=self.source, **same)

    def revive(self, model: Any, pks: ArrayLike, **values: Any) -> None:
        """Makes rows of a withdrawn import this one's as it is published, with all that points at them."""
        self._revivals.append((model, np.asarray(pks, np.int64), values))

    def revived(self, model: Any) -> NDArray[np.int64]:
        return np.concatenate([np.arange(0), *(pks for one, pks, _ in self._revivals if one is model)])

    def publish_revivals(self) -> None:
        for model, pks, values in self._revivals:
            for chunk in chunks(pks.tolist()):
                model.objects.filter(pk__in=chunk).update(source=self.source, **values)

    def take_back(self, model: Any, mark: int) -> None:
        """Deletes the rows inserted since `mark`."""
        self.writer.wait()
        _delete_after(model, self.source, mark)


def clear_rows(source: Import) -> None:
    """Deletes what an unfinished import wrote."""
    if marks := source.ledger.get("marks"):
        for model in TABLES:
            _delete_after(model, source, marks.get(model.__name__, 0))
        source.ledger = {}
        source.save(update_fields=["ledger"])


def _delete_after(model: Any, source: Import, mark: int) -> None:
    size = ROWS_A_TRANSACTION // 10 if model is FeatureBlock else ROWS_A_TRANSACTION
    rows = model.objects.filter(source=source).order_by("pk").values_list("pk", flat=True)
    while pks := list(rows.filter(pk__gt=mark)[:size]):
        model.objects.filter(pk__in=pks).delete()
        mark = pks[-1]
