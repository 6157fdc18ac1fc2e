"""New versions of documents. A table replaces the fields that it has columns for, and leaves the others."""

from collections.abc import Sequence
from typing import Any

import orjson
import polars as pl
from django.db.models import Q

from annotations.importing.fields import Fields
from annotations.importing.staging import Staging, chunks
from annotations.models import Candidate, Document, Judgment
from annotations.readers.lookup import Lookup, keys_of
from annotations.readers.problems import BadFile, quote

Content = dict[str, Any]
# A query's primary key, or None for all queries, and a doc_id.
Key = tuple[int | None, str]


class Versions:
    def __init__(self, staging: Staging, fields: Fields) -> None:
        self._staging, self._fields = staging, fields
        self._stored = Document.objects.filter(staging.ours_or_published(), project=staging.project)
        self._any_shared = self._stored.filter(query=None).exists()
        self._changed: set[Key] = set()
        self._unaffected: set[Key] = set()
        self.start_table()

    def start_table(self) -> None:
        self._seen = Lookup()

    def add_shared(self, rows: pl.DataFrame, columns: set[str]) -> None:
        """A query's own version hides the shared one, so it takes on whatever changes in that."""
        rows = self._first_of_each(rows, ["doc_id"])
        current = self._current(rows["doc_id"].to_list(), Q())
        own_versions: dict[str, list[Key]] = {}
        for key in current:
            if key[0] is not None:
                own_versions.setdefault(key[1], []).append(key)
        new: list[tuple[int | None, str, str]] = []
        for doc_id, given in rows.select("doc_id", "content").iter_rows():
            if not own_versions.get(doc_id) and (None, doc_id) not in current:
                new.append((None, doc_id, given))
                continue
            old, content = current.get((None, doc_id)), orjson.loads(given)
            new += self._revised((None, doc_id), old, content, columns)
            differing = {name for name in columns if (old or {}).get(name) != content.get(name)}
            for key in own_versions.get(doc_id, ()):
                new += self._revised(
                    key, current[key], {n: content[n] for n in differing & content.keys()}, differing
                )
                self._unaffected.add(key)
        self._any_shared = True
        self._write(new)

    def add_own(self, rows: pl.DataFrame, columns: set[str]) -> None:
        """Content that came with candidates."""
        rows = self._first_of_each(rows.drop_nulls("content"), ["query_pk", "doc_id"])
        older = rows.filter(~pl.col("made"))
        current = self._current(rows["doc_id"].unique().to_list(), Q(query=None)) if self._any_shared else {}
        for part in older.iter_slices(500):
            current |= self._current(
                part["doc_id"].unique().to_list(), Q(query__in=part["query_pk"].unique().to_list())
            )
        new: list[tuple[int | None, str, str]] = []
        for query_pk, doc_id, given in rows.select("query_pk", "doc_id", "content").iter_rows():
            if (old := current.get((query_pk, doc_id), current.get((None, doc_id)))) is None:
                new.append((query_pk, doc_id, given))
            else:
                new += self._revised((query_pk, doc_id), old, orjson.loads(given), columns)
        self._write(new)

    def finish(self) -> list[tuple[str, str]]:
        """The query id and doc_id of candidates that people judged before their shown content changed."""
        judged: list[tuple[str, str]] = []
        visible = Candidate.objects.published(self._staging.project).filter(
            query__project=self._staging.project
        )
        changed_ids = {doc_id for _, doc_id in self._changed}
        affected: dict[int, tuple[int, str, str]] = {}
        rows = visible.values_list("pk", "query", "query__query_id", "doc_id")
        for pk, query_pk, query_id, doc_id in rows.iterator(10_000) if changed_ids else ():
            by_shared = (None, doc_id) in self._changed and (query_pk, doc_id) not in self._unaffected
            if by_shared or (query_pk, doc_id) in self._changed:
                affected[pk] = query_pk, query_id, doc_id
        answers = Judgment.objects.published(self._staging.project).filter(value__isnull=False)
        for chunk in chunks(sorted({query_pk for query_pk, _, _ in affected.values()}), 500):
            sides = (
                answers.filter(query__in=chunk).exclude(annotator__is_model=True).values_list("left", "right")
            )
            judged += [
                affected[pk][1:] for pk in sorted({pk for pair in sides for pk in pair} & affected.keys())
            ]
        self._staging.counts["changed_documents"] = len(changed_ids if affected else ())
        self._staging.counts["changed_after_judging"] = len(judged)
        return judged

    def _first_of_each(self, rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
        first, differs = self._seen.first_sight(keys_of(rows.select(key)), rows["content"].hash().to_numpy())
        if differs.any():
            line, doc_id = rows.filter(differs).select("line", "doc_id").row(0)
            raise BadFile(
                f"The document {quote(doc_id)} came earlier with other content. Keep one.", line=line
            )
        return rows.filter(first)

    def _current(self, doc_ids: Sequence[str], which: Q) -> dict[Key, Content]:
        current = {}
        for chunk in chunks(doc_ids):
            rows = list(
                self._stored.filter(which, doc_id__in=chunk).values_list(
                    "pk", "source", "query", "doc_id", "content"
                )
            )
            self._staging.rely_on({row[1] for row in rows})
            current |= {(query_pk, doc_id): content for _, _, query_pk, doc_id, content in sorted(rows)}
        return current

    def _revised(
        self, key: Key, old: Content | None, given: Content, columns: set[str]
    ) -> list[tuple[int | None, str, str]]:
        content = {name: value for name, value in (old or {}).items() if name not in columns} | given
        if content == old:
            return []
        fields = self._fields.by_name
        if any(
            content.get(name) != value and name in fields and fields[name].shown
            for name, value in (old or {}).items()
        ):
            self._changed.add(key)
        return [(*key, orjson.dumps(content).decode())]

    def _write(self, rows: list[tuple[int | None, str, str]]) -> None:
        self._staging.insert(Document, ["query", "doc_id", "content"], rows, project=self._staging.project)
        self._staging.counts["documents"] += len(rows)
