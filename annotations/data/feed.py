"""Reading judgments incrementally. The cursor is an id, and it never passes a row that may yet appear."""

import hashlib
import time
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import Exists, Max, OuterRef, Q

from annotations.data.judgment_rows import COLUMNS, judgment_rows
from annotations.identity import ERASED
from annotations.models import Import, Judgment
from projects.models import Project

WAIT_SECONDS = 1.0
_WRITERS = """
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = %s::regclass AND mode = 'RowExclusiveLock' AND pid <> pg_backend_pid()
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@dataclass(frozen=True)
class Reading:
    judgments: list[dict[str, Any]]
    cursor: int
    more: bool


def read_after(project: Project, cursor: int, limit: int) -> Reading:
    later = Judgment.objects.filter(project=project, pk__gt=cursor).order_by("pk")
    newest = later.aggregate(newest=Max("pk"))["newest"]
    if newest is None or not _earlier_ids_are_settled():
        return Reading([], cursor, more=newest is not None)

    imports = Import.objects.filter(project=project)
    abandoned = imports.filter(status__in=[Import.Status.FAILED, Import.Status.WITHDRAWN]).values("pk")
    # Read before the rows: an import that is published in between is then merely waited for once more.
    published = {None, *imports.filter(status=Import.Status.PUBLISHED).values_list("pk", flat=True)}
    pending = list(
        later.filter(pk__lte=newest).exclude(source__in=abandoned).values_list("pk", "source")[:limit]
    )
    unfinished = next((pk for pk, source in pending if source not in published), None)
    more = unfinished is None and len(pending) == limit and pending[-1][0] < newest
    reached = unfinished - 1 if unfinished else pending[-1][0] if more else newest

    batches = judgment_rows(later.filter(pk__in=[pk for pk, _ in pending if pk <= reached]))
    return Reading([dict(zip(COLUMNS, row, strict=True)) for rows in batches for row in rows], reached, more)


def edition(project: Project) -> str:
    """Changes when rows already sent have been withdrawn, erased, or given another query id or annotator."""
    revived = Q(status=Import.Status.PUBLISHED, summary__counts__revived_answers__gt=0)
    imports = project.imports.filter(Q(status=Import.Status.WITHDRAWN) | revived).values_list("key", "status")
    links = project.annotators.exclude(user=None).exclude(imported_name="").values_list("pk", "imported_name")
    nameless = project.annotators.filter(user=None, imported_name="", name__startswith=ERASED)
    erased = nameless.values_list("pk", Exists(Judgment.objects.filter(annotator=OuterRef("pk"))))
    return hashlib.sha256(repr([sorted(imports), sorted(links), *sorted(erased)]).encode()).hexdigest()[:12]


def _earlier_ids_are_settled() -> bool:
    """Waits for the transactions that may hold ids below one that has just been read.

    SQLite has one writer at a time. PostgreSQL gives out ids before their rows are committed, but only to a
    transaction that already holds a lock on the table.
    """
    if connection.vendor != "postgresql":
        return True
    deadline = time.monotonic() + WAIT_SECONDS
    writers = _writers()
    while writers and time.monotonic() < deadline:
        time.sleep(0.005)
        writers &= _writers()
    return not writers


def _writers() -> set[tuple[str]]:
    with connection.cursor() as cursor:
        cursor.execute(_WRITERS, [Judgment._meta.db_table])
        return set(cursor.fetchall())
