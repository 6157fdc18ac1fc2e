"""Search results as candidates, documents and a ranking, whatever did the searching."""

import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import IO, Any, NamedTuple

import numpy as np
import orjson
import polars as pl
from django.utils import timezone

from annotations.importing.loading import Loader, import_of
from annotations.models import Import, Query
from formats import limits
from formats.columns import Column
from formats.mapping import Mapping
from formats.objects import FIELDS
from formats.problems import BadFile, quote
from formats.records import rows_a_batch
from formats.rows import RowTables
from projects.errors import Refusal
from projects.jobs import RunningJob
from projects.models import Project

_HITS = pl.Schema({"query_pk": pl.Int64, "doc_id": pl.String, "score": pl.Float64})


class Hit(NamedTuple):
    """A higher `score` is better, and with None the ranking omits the document.

    `fields` are the document's, and `features` hold for this query alone.
    """

    doc_id: str
    score: float | None
    fields: dict[str, Any] | None = None
    features: dict[str, float] | None = None


# A query's primary key, and all that was found for it.
Result = tuple[int, Sequence[Hit]]


def queries_to_search(project: Project) -> dict[int, str]:
    """Their texts, by primary key."""
    queries = Query.objects.visible(project).filter(retired=False).exclude(text="")
    return dict(queries.order_by("pk").values_list("pk", "text"))


def dated_name(project: Project, name: str) -> str:
    """A name that none of the project's rankings has had."""
    taken = set(project.rankings.values_list("name", flat=True))
    dated = f"{name} {timezone.localtime():%Y-%m-%d %H:%M}"
    names = chain([dated], (f"{dated} ({number})" for number in count(2)))
    return next(name for name in names if name not in taken)


def import_results(
    job: RunningJob,
    ranking: str,
    results: Iterable[Result],
    *,
    notes: Sequence[str] = (),
    builds_on: Collection[int] = (),
    publishing: Callable[[Import], None] = lambda source: None,
) -> Import:
    """Imports them, all or nothing, as the last step of a job that `import_job` registered.

    Each result replaces its query's list in a ranking that has this name already. `results` may be made as
    they are read, and `notes` are read after the last. `builds_on` names the imports that were searched.
    `publishing` runs in the transaction that makes them visible.
    """
    source = import_of(job, ranking)
    loader = _ResultsLoader(source, job, {"documents": ()})
    loader.staging.rely_on(builds_on)
    try:
        loader.read_results(ranking, results)
    except BadFile as problem:
        raise Refusal(str(problem)) from None
    loader.staging.notes.extend(notes)
    loader.publish(publishing)
    return source


class _ResultsLoader(Loader):
    """Nothing about a hit needs telling from its cells, so only documents are read as a table."""

    def read_results(self, ranking: str, results: Iterable[Result]) -> None:
        searched: list[int] = []
        with tempfile.TemporaryFile() as file:
            documents = _Documents(file)
            for batch in _batches(results):
                searched += [query_pk for query_pk, _ in batch]
                if hits := [hit for _, found in batch for hit in found]:
                    self._add_hits(ranking, [query_pk for query_pk, found in batch for _ in found], hits)
                    documents.add(hits)
            if not self.blocks.has_scored(ranking):
                raise BadFile("No query found any document, so there is nothing to import.")
            self.staging.rely_on({self.queries.by_pk[query_pk].source for query_pk in searched})
            self.blocks.drop_unscored(ranking, searched)
            if documents.field_names:
                roles = {"doc_id": "doc_id"} | {FIELDS + name: "field" for name in documents.field_names}
                mapping = Mapping(kind="documents", columns=roles)
                self.files = RowTables({"documents": documents.rows()}, mapping, self.fields.known)
                self.read()

    def _add_hits(self, ranking: str, query_pks: list[int], hits: list[Hit]) -> None:
        rows = pl.DataFrame(
            [query_pks, [hit.doc_id for hit in hits], [hit.score for hit in hits]], _HITS, orient="col"
        )
        _check(rows)
        rows = rows.with_columns(ranking=pl.lit(ranking), system=pl.lit(None, pl.String), line=pl.lit(0))
        candidates = self.candidates.add(rows)
        self.blocks.add_scores(candidates)
        if names := list(dict.fromkeys(name for hit in hits for name in hit.features or ())):
            self.fields.add([Column(name, "feature", name, "number", True) for name in names], sparse=False)
            values = np.array([list(map((hit.features or {}).get, names)) for hit in hits], np.float32)
            values[np.isinf(values)] = np.nan
            self.blocks.add_features(
                candidates, [self.fields.by_name[name] for name in names], values, sparse=False
            )


class _Documents:
    """The first sight of each document, set aside in a file until all the hits are in."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._seen: set[str] = set()
        self.field_names: set[str] = set()

    def add(self, hits: list[Hit]) -> None:
        for hit in hits:
            if hit.fields and hit.doc_id not in self._seen:
                self._seen.add(hit.doc_id)
                # An object's members become fields of their own, whose roles go by what they hold.
                self.field_names.update(
                    name for name, value in hit.fields.items() if not isinstance(value, dict)
                )
                self._file.write(orjson.dumps({"doc_id": hit.doc_id, "fields": hit.fields}) + b"\n")

    def rows(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        return map(orjson.loads, self._file)


def _batches(results: Iterable[Result]) -> Iterator[list[Result]]:
    batch: list[Result] = []
    size = 0
    for query_pk, hits in results:
        batch.append((query_pk, hits))
        size += len(hits)
        # A hit's fields may be long, so fewer are held at once.
        if hits and size >= rows_a_batch(len(hits[0].features or ()) + 100 * len(hits[0].fields or ())):
            yield batch
            batch, size = [], 0
    yield batch


def _check(rows: pl.DataFrame) -> None:
    doc_id = pl.col("doc_id")
    is_usable = doc_id.str.len_chars().is_between(1, limits.ID_CHARACTERS) & ~doc_id.str.contains("\0")
    for bad in rows.filter(~is_usable.fill_null(False))["doc_id"]:
        raise BadFile(f"A result has the id {quote(bad)}. An id has 1 to {limits.ID_CHARACTERS} characters.")
    for bad in rows.filter(~pl.col("score").is_finite())["doc_id"]:
        raise BadFile(f"The result {quote(bad)} has no score.")
