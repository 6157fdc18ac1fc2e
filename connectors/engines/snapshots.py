"""A snapshot: every query run through an engine, and the results imported as a dated ranking."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import chain, count
from typing import TYPE_CHECKING, Any

import orjson
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotations.data.current_ranking import current_ranking
from annotations.importing.jobs import import_job
from annotations.models import Candidate, FailedSearch, Import
from connectors.client import ServerFailure
from connectors.engines.connection import Connection, read_setup, searcher_of
from connectors.engines.proposing import example_query
from connectors.models import Engine
from formats.mapping import plain
from projects.db.bulk import chunks
from projects.errors import Refusal
from projects.jobs import RunningJob, enqueue, periodic
from projects.jobs.queueing import in_command
from projects.models import Job, Project
from training.features.engine_search import FIRST_STAGE, EngineSearch
from training.features.snapshots import published_snapshots
from training.models import Snapshot

if TYPE_CHECKING:
    from annotations.importing.results import Hit, Result

SNAPSHOT = "snapshot"
# By then it is the engine that is at fault, and not the queries.
MOST_FAILURES_IN_A_ROW = 12
_SETUP = ("name", "server", "index", "search", "results", "id_field", "shown_fields", "features", "top")

# A query's primary key and text, and the documents that are its candidates already.
Task = tuple[int, str, list[str]]


def start_snapshot(engine: Engine, top: int | None = None, user: User | None = None) -> Job:
    """Of the engine as it is set up now. A second click gives the snapshot that is under way."""
    project = engine.project
    read_setup(searcher_of(engine))
    if not example_query(project):
        raise Refusal(
            "There are no queries with text to search for. Import a table with a column named query.",
            status=409,
        )
    params = {name: getattr(engine, name) for name in _SETUP} | {"top": top or engine.top}
    Engine.objects.filter(pk=engine.pk).update(last_started_at=timezone.now())
    newest = newest_job(engine)
    if newest and not newest.finished and newest.params == params and not in_command.get():
        return newest
    key = hashlib.sha256(orjson.dumps(params)).hexdigest()
    return enqueue(project, SNAPSHOT, params, user=user, key=key)


def newest_job(engine: Engine) -> Job | None:
    return engine.project.jobs.filter(kind=SNAPSHOT, params__name=engine.name).order_by("pk").last()


@periodic(60)
def start_scheduled_snapshots() -> None:
    for engine in Engine.objects.exclude(every_hours=None).select_related("project"):
        last = engine.last_started_at
        if last and timezone.now() < last + timedelta(hours=engine.every_hours or 0):
            continue
        with transaction.atomic():
            if Engine.objects.filter(pk=engine.pk, last_started_at=last).update(
                last_started_at=timezone.now()
            ):
                # Unchecked, so that whatever is wrong shows on the engine's page, as the job's failure.
                params = {name: getattr(engine, name) for name in _SETUP}
                enqueue(engine.project, SNAPSHOT, params, key=f"scheduled {engine.name}")


@import_job(SNAPSHOT)
def take_snapshot(job: RunningJob) -> None:
    from annotations.importing.results import dated_name, import_results, queries_to_search  # With Polars.

    engine = Engine(project=job.project, **job.params)
    searcher = searcher_of(engine)
    setup = read_setup(searcher)
    run = _Run(job, Connection(searcher, replace(setup, features=_by_column(engine, setup))))
    name = dated_name(job.project, engine.name)
    results = run.results(queries_to_search(job.project))
    import_results(job, name, results, notes=run.notes, publishing=lambda source: run.record(source, name))


class _Run:
    def __init__(self, job: RunningJob, connection: Connection) -> None:
        self.job, self.connection, self.engine = job, connection, connection.searcher.engine
        self.failures: dict[int, str] = {}
        self.notes: list[str] = []
        self._fetched: set[str] = set()

    def results(self, queries: dict[int, str]) -> "Iterator[Result]":
        done = empty = in_a_row = 0

        def report() -> None:
            self.job.progress(0.9 * done / len(queries), f"Searched {done:,} of {len(queries):,} queries")

        for (query_pk, *_), hits in self.connection.searcher.client.each(
            self._ask, self._tasks(queries), report
        ):
            done += 1
            report()
            if isinstance(hits, ServerFailure):
                self.failures[query_pk], in_a_row = str(hits), in_a_row + 1
                if in_a_row in (MOST_FAILURES_IN_A_ROW, len(queries)):
                    raise Refusal(f"Nothing was imported, since {in_a_row} searches in a row failed. {hits}")
            else:
                in_a_row, empty = 0, empty + all(hit.score is None for hit in hits)
                yield query_pk, hits
        if empty:
            self.notes.append(f"Queries that found nothing: {empty:,}.")
        if self.failures:
            query_pk, reason = next(iter(self.failures.items()))
            self.notes.append(
                f"Queries whose search failed: {len(self.failures):,}. Reports and duels of this ranking "
                f"leave them out. The first is “{queries[query_pk][:80]}”: {reason}"
            )

    def _tasks(self, queries: dict[int, str]) -> Iterator[Task]:
        candidates = Candidate.objects.published(self.job.project).filter(retired=False)
        for part in chunks(list(queries), 200):
            known: dict[int, list[str]] = {query_pk: [] for query_pk in part}
            if self.engine.features:
                for query_pk, doc_id in candidates.filter(query__in=part).values_list("query", "doc_id"):
                    known[query_pk].append(doc_id)
            yield from ((query_pk, queries[query_pk], known[query_pk]) for query_pk in part)

    def _ask(self, task: Task) -> "list[Hit]":
        """Earlier candidates get features too, or a model could not learn from their judgments."""
        from annotations.importing.results import Hit

        _, text, known = task
        results = self.connection.results(text)
        everything = results + self.connection.others(text, known, results)
        # Most documents are found by several queries, and reading them is much of an engine's work.
        fields = self.engine.shown_fields
        new = [found for found in everything if found.doc_id not in self._fetched] if fields else []
        documents = self.connection.documents(new, fields)
        self._fetched.update(documents)
        return [
            Hit(
                found.doc_id,
                -place if place <= len(results) else None,
                documents.get(found.doc_id),
                found.features,
            )
            for place, found in enumerate(everything, start=1)
        ]

    def record(self, source: Import, name: str) -> None:
        """Runs in the transaction that publishes the import."""
        project, setup = self.job.project, self.connection.setup
        ranking = project.rankings.get(source=source, name=name)
        failed = (FailedSearch(ranking=ranking, query_id=pk, reason=why) for pk, why in self.failures.items())
        FailedSearch.objects.bulk_create(failed, batch_size=200)
        place = f"{self.engine.server}/{self.engine.index}"
        project.refresh_from_db(fields=["current_ranking"])
        before = published_snapshots(project).filter(ranking=current_ranking(project)).first()
        Snapshot.objects.create(project=project, source=source, ranking=ranking, place=place, **vars(setup))
        # The same search of the same index is still what users get, and covers the newer queries.
        if before and (before.engine, before.place, before.search) == (setup.engine, place, setup.search):
            Project.objects.filter(pk=project.pk).update(current_ranking=name)
        self.job.result |= {"ranking": name, "failed_queries": len(self.failures)}


def _by_column(engine: Engine, setup: EngineSearch) -> dict[str, Any]:
    """The features under the names of their columns.

    A column keeps its meaning for good, since models go on reading it. So a feature whose query was edited
    gets a new column, with a number after its name.
    """

    def meaning(kind: str, search: dict[str, Any], definition: Any) -> bytes:
        depends_on = [kind, definition, search if definition == FIRST_STAGE else None]
        return orjson.dumps(depends_on, option=orjson.OPT_SORT_KEYS)

    columns: dict[bytes, str] = {}
    taken = [*engine.project.fields.values_list("name", flat=True), *engine.shown_fields]
    for earlier in engine.project.snapshots.filter(engine=engine.name).order_by("pk"):
        columns |= {
            meaning(earlier.kind, earlier.search, one): name for name, one in earlier.features.items()
        }
    used, features = set(map(plain, taken)), {}
    for name, definition in setup.features.items():
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        free = next(one for one in names if plain(one) not in used)
        column = columns.setdefault(meaning(setup.kind, setup.search, definition), free)
        used.add(plain(column))
        features[column] = definition
    return features
