"""One import, from its files to the change of status that makes it visible."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from functools import partial
from typing import Any

import polars as pl
from django.utils import timezone

from annotations.data.changes import note_import
from annotations.data.rankings import publish_ranking
from annotations.importing.blocks import Blocks
from annotations.importing.candidates import Candidates
from annotations.importing.click_logs import ClickLogs
from annotations.importing.fields import Fields
from annotations.importing.judgments import Judgments
from annotations.importing.queries import Queries
from annotations.importing.revising import revise_queries, revise_rows
from annotations.importing.revival import report_answers
from annotations.importing.staging import Staging, clear_rows
from annotations.importing.starting import AS_IT_IS
from annotations.importing.summary import CHANGES
from annotations.importing.uploads import forget_uploads, mark_as_log, rows_of, sources_of
from annotations.importing.versions import Versions
from annotations.models import Candidate, Import
from formats.batches import Reader
from formats.columns import Column
from formats.files import Files
from formats.mapping import Mapping
from formats.problems import BadFile, counted_in, located
from formats.records import Batch
from formats.rows import RowTables, Tables
from projects.db.bulk import chunks
from projects.errors import Refusal
from projects.jobs import RunningJob


def import_rows(job: RunningJob, name: str, tables: Tables, mapping: Mapping = AS_IT_IS) -> Import:
    """Imports rows in hand, all or nothing, as the last step of a job that `import_job` registered."""
    source = import_of(job, name, mapping)
    load(source, job, tables)
    return source


def import_of(job: RunningJob, name: str, mapping: Mapping = AS_IT_IS) -> Import:
    """A new import, or the one that an earlier attempt at this job began."""
    retried = job.project.imports.filter(job=job.row).first()
    return retried or job.project.imports.create(
        job=job.row, name=name, mapping=asdict(mapping), created_by=job.row.created_by
    )


def load(source: Import, job: RunningJob, tables: Tables | None = None) -> None:
    loader = Loader(source, job, tables or rows_of(source))
    try:
        loader.read()
    except BadFile as problem:
        clear_rows(source)
        source.tables = loader.files.describe()
        source.summary = {"remedies": problem.offered(among_others=len(source.tables) > 1)}
        source.save(update_fields=["tables", "summary"])
        if loader.has_log() and not problem.remedies:
            forget_uploads(source)
        raise Refusal(str(problem)) from None
    finally:
        if source.files and loader.has_log():
            mark_as_log(source)
    loader.publish()


class Loader:
    def __init__(self, source: Import, job: RunningJob, tables: Tables) -> None:
        self.source, self.job = source, job
        self.mapping = Mapping(**source.mapping)
        self.staging = staging = Staging(source, job)
        self.fields = Fields(staging)
        self.queries = Queries(staging)
        self.candidates = Candidates(staging, self.queries)
        self.versions = Versions(staging, self.fields)
        self.blocks = Blocks(staging)
        self.judgments = Judgments(staging, self.queries, self.candidates)
        self.clicks = ClickLogs(staging)
        how = self.mapping, self.fields.known
        self.files = RowTables(tables, *how) if tables else Files(sources_of(source), *how)

    def read(self) -> None:
        self.job.progress(0, "Opening the files")
        with closing(self.files.readers()) as readers, self.staging.writer.in_background():
            for reader in readers:
                with located(reader.table.name), counted_in(reader.table.unit):
                    self._read_table(reader)

    def has_log(self) -> bool:
        return any(table["kind"] == "clicks" for table in self.files.describe())

    def _read_table(self, reader: Reader) -> None:
        table, repeats = reader.table, 0
        self.candidates.start_table()
        self.versions.start_table()
        self.judgments.start_table(table.name, of_candidates=reader.columns.kind == "candidates")
        for batch in reader.batches():
            repeats += self._add(batch, reader)
            progress = 0.95 * self.files.fraction_read(), f"Reading {table.name}"
            self.staging.writer.soon(partial(self.job.progress, *progress))
        if table.numbers_its_queries and not self.mapping.same_queries:
            self.candidates.check_query_numbers()
        self.blocks.finish_table(whole_lists=table.format == "run")
        self.judgments.finish_table()
        # The next table may read what this one wrote.
        self.staging.writer.wait()
        if repeats:
            table.notes.append(
                f"A candidate keeps the features of its first row. Later rows differ: {repeats:,}."
            )

    def _add(self, batch: Batch, reader: Reader) -> int:
        if reader.columns.kind == "clicks":
            self.clicks.add(batch.clicks)
            return 0
        columns = [column for column in reader.columns.all.values() if column.name]
        named = {column.name for column in columns}
        columns += [
            Column(name, "feature", name, "number", True) for name in batch.feature_names if name not in named
        ]
        self.fields.add(columns, sparse=reader.table.sparse)
        content_names = {column.name for column in columns if not column.packed}
        if len(batch.documents):
            self.versions.add_shared(batch.documents, content_names)
        query_pks = self.queries.add(batch.queries)
        if batch.candidates.is_empty():
            return 0
        candidates = self.candidates.add(_with_query_pks(batch.candidates, query_pks))
        self.versions.add_own(candidates, content_names)
        self.blocks.add_scores(candidates)
        if len(batch.judgments):
            self.judgments.add(_with_query_pks(batch.judgments, query_pks))
        if batch.features is None or not batch.feature_names:
            return 0
        fields = [self.fields.by_name[name] for name in batch.feature_names]
        return self.blocks.add_features(candidates, fields, batch.features, sparse=reader.table.sparse)

    def publish(self, also: Callable[[Import], None] = lambda source: None) -> None:
        source, staging, project = self.source, self.staging, self.staging.project
        self.job.progress(0.97, "Settling the splits")
        changed_queries, log_digest = self.queries.finish(), self.clicks.finish()
        changed_after_judging = self.versions.finish(
            {entry.pk for entry, before in changed_queries if before["context"] not in ("", entry.context)}
        )
        report_answers(staging, list(self.queries.by_pk))
        systems = self.candidates.late_systems
        staging.counts["named_systems"] = len(systems)
        if self.judgments.top_grade > project.top_grade:
            staging.notes.append(
                f"Grades go up to {self.judgments.top_grade:g}, "
                f"and annotators here grade from 0 to {project.top_grade}."
            )
        source.tables = self.files.describe()
        source.summary = {"counts": {name: staging.counts[name] for name in CHANGES}, "notes": staging.notes}
        self.job.result = {"import": source.pk, **source.summary}
        if source.dry_run:
            source.status = Import.Status.PREVIEWED
            with self.job.publishing():
                source.save()
            return
        source.status, source.published_at = Import.Status.PUBLISHED, timezone.now()
        source.ledger = {
            "builds_on": staging.builds_on() if any(staging.counts.values()) else [],
            "tables": self.judgments.repeats.new_digests,
            "read": self.judgments.repeats.digests,
            "clicks": log_digest,
            "queries": {entry.query_id: before for entry, before in changed_queries},
            "systems": self._names(list(systems)),
            "changed_after_judging": changed_after_judging,
        }
        with self.job.publishing(as_kind="import"):
            staging.publish_revivals()
            revise_queries(project, self.queries.revisions)
            revise_rows(Candidate, {pk: {"system": system} for pk, system in systems.items()})
            for ranking in self.blocks.new_rankings:
                publish_ranking(ranking)
            source.save()
            note_import(source)
            also(source)
        forget_uploads(source)

    def _names(self, candidate_pks: list[int]) -> list[Any]:
        rows = Candidate.objects.values_list("query__query_id", "doc_id")
        return [row for chunk in chunks(candidate_pks) for row in rows.filter(pk__in=chunk)]


def _with_query_pks(rows: pl.DataFrame, query_pks: pl.DataFrame) -> pl.DataFrame:
    return rows.join(query_pks, on=["query_id", "query"], how="left", nulls_equal=True, maintain_order="left")
