"""New versions of documents. A table replaces the fields that it has columns for, and leaves the others."""

from itertools import chain
from typing import Any, NamedTuple

import orjson
import polars as pl
from django.db.models import Q

from annotations.counting import Purpose, uncounted_annotators
from annotations.importing.fields import Fields
from annotations.importing.staging import Staging
from annotations.models import Candidate, Document, Judgment
from formats.lookup import Lookup, keys_of
from formats.problems import BadFile, quote
from projects.db.bulk import chunks

Content = dict[str, Any]
# A query's primary key, or None for all queries, and a doc_id.
Key = tuple[int | None, str]
Row = tuple[int | None, str, str]


class Stored(NamedTuple):
    # With this import's rows.
    current: dict[Key, Content]
    # What people last saw, even if it has been withdrawn since.
    seen: dict[Key, Content]


class Versions:
    def __init__(self, staging: Staging, fields: Fields) -> None:
        self._staging, self._fields = staging, fields
        self._withdrawn = staging.withdrawn
        sources = [*staging.published, *self._withdrawn, staging.source.pk]
        self._documents = Document.objects.filter(project=staging.project, source__in=sources)
        self._any_shared = self._documents.filter(query=None).exists()
        self._changed: set[Key] = set()
        self._with_own_version: set[Key] = set()
        self.start_table()

    def start_table(self) -> None:
        self._in_table = Lookup()

    def add_shared(self, rows: pl.DataFrame, columns: set[str]) -> None:
        """A query's own version hides the shared one, so it takes on whatever changes in that."""
        rows = self._first_of_each(rows, ["doc_id"])
        stored = Stored({}, {})
        self._load(stored, rows["doc_id"], Q())
        own_versions: dict[str, list[Key]] = {}
        for key in stored.current:
            if key[0] is not None:
                own_versions.setdefault(key[1], []).append(key)
        new: list[Row] = []
        for doc_id, given in rows.select("doc_id", "content").iter_rows():
            new += self._revised(stored, (None, doc_id), given, columns)
            for key in own_versions.get(doc_id, ()):
                old, content = stored.current.get((None, doc_id), {}), orjson.loads(given)
                differing = {name for name in columns if old.get(name) != content.get(name)}
                changes = orjson.dumps({name: content[name] for name in differing & content.keys()}).decode()
                new += self._revised(stored, key, changes, differing)
                self._with_own_version.add(key)
        self._any_shared = True
        self._write(new)

    def add_own(self, rows: pl.DataFrame, columns: set[str]) -> None:
        """Content that came with candidates."""
        rows = self._first_of_each(rows.drop_nulls("content"), ["query_pk", "doc_id"])
        stored = Stored({}, {})
        if self._any_shared:
            self._load(stored, rows["doc_id"], Q(query=None))
        for part in (rows if self._withdrawn else rows.filter(~pl.col("made"))).iter_slices(200):
            self._load(stored, part["doc_id"], Q(query__in=part["query_pk"].unique().to_list()))
        new = rows.select("query_pk", "doc_id", "content")
        if any(stored):
            self._write(
                [one for row in new.rows() for one in self._revised(stored, row[:2], row[2], columns)]
            )
        else:
            self._write(new)

    def finish(self, changed_queries: set[int]) -> list[tuple[str, str]]:
        """The query id and doc_id of candidates that people judged before what they saw changed."""
        project = self._staging.project
        candidates = Candidate.objects.filter(query__project=project)
        rows = candidates.values_list("pk", "query", "query__query_id", "doc_id")
        any_changed = self._changed or changed_queries
        affected = {
            pk: (query_pk, query_id, doc_id)
            for pk, query_pk, query_id, doc_id in (rows.iterator(10_000) if any_changed else ())
            if query_pk in changed_queries or self._has_changed((query_pk, doc_id))
        }
        answers = Judgment.objects.published(project).filter(value__isnull=False)
        answers = answers.exclude(annotator__in=uncounted_annotators(project, Purpose.OVERLAP))
        judged: list[tuple[str, str]] = []
        for chunk in chunks(sorted({query_pk for query_pk, _, _ in affected.values()}), 500):
            sides = set(chain.from_iterable(answers.filter(query__in=chunk).values_list("left", "right")))
            judged += [affected[pk][1:] for pk in sorted(sides & affected.keys())]
        self._staging.counts["changed_documents"] = len({doc_id for _, doc_id in self._changed})
        self._staging.counts["changed_after_judging"] = len(judged)
        return judged

    def _has_changed(self, key: Key) -> bool:
        return key in self._changed or ((None, key[1]) in self._changed and key not in self._with_own_version)

    def _first_of_each(self, rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
        keys = keys_of(rows.select(key))
        first, differs = self._in_table.first_sight(keys, rows["content"].hash().to_numpy())
        if differs.any():
            line, doc_id = rows.filter(differs).select("line", "doc_id").row(0)
            raise BadFile(
                f"The document {quote(doc_id)} came earlier with other content. Keep one.", line=line
            )
        return rows.filter(first)

    def _load(self, stored: Stored, doc_ids: pl.Series, which: Q) -> None:
        names = ("pk", "source", "query", "doc_id", "content")
        for chunk in chunks(doc_ids.unique().to_list()):
            rows = sorted(self._documents.filter(which, doc_id__in=chunk).values_list(*names))
            self._staging.rely_on({row[1] for row in rows})
            for _, source, query_pk, doc_id, content in rows:
                key, withdrawn = (query_pk, doc_id), source in self._withdrawn
                if not withdrawn:
                    stored.current[key] = content
                if source in self._staging.published or (withdrawn and key not in stored.current):
                    stored.seen[key] = content

    def _revised(self, stored: Stored, key: Key, given: str, columns: set[str]) -> list[Row]:
        """The version to write, if any."""
        old, seen = (versions.get(key, versions.get((None, key[1]))) for versions in stored)
        if old is None and seen is None:
            return [(*key, given)]
        kept = {name: value for name, value in (old or {}).items() if name not in columns}
        content = kept | orjson.loads(given)
        if content == old:
            return []
        differing = [name for name, value in (seen or {}).items() if content.get(name) != value]
        if any(self._fields.by_name[name].shown for name in differing if name in self._fields.by_name):
            self._changed.add(key)
        return [(*key, orjson.dumps(content).decode())]

    def _write(self, rows: list[Row] | pl.DataFrame) -> None:
        self._staging.insert(Document, ["query", "doc_id", "content"], rows, project=self._staging.project)
        self._staging.counts["documents"] += len(rows)
