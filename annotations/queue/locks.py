"""The locks that keep the queue right: a project's queue, then an annotator's seat, always in that order."""

import fcntl
import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from annotations.identity import annotator_of
from annotations.models import Annotator, Queue, Seat
from annotations.queue.sql import stored_time
from projects.db.prepared import columns_of, instance_of, run, saving_changes
from projects.models import Project

_LOCK_SEAT = """UPDATE annotations_seat SET lease_ends_at = %s
    WHERE annotator_id = (SELECT id FROM annotations_annotator WHERE project_id = %s AND user_id = %s)"""
_READ_QUEUE = f"SELECT {columns_of(Queue)} FROM annotations_queue WHERE project_id = %s"
_one_thread = threading.Lock()


@contextmanager
def writers_turn() -> Iterator[None]:
    """SQLite's writers sleep and poll for their turn, and some starve. At a file lock they queue for it."""
    if connection.vendor != "sqlite":
        yield
        return
    with _one_thread, (settings.DATA_DIR / "writers.lock").open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def locked_queue(project: Project) -> Iterator[Queue]:
    """A transaction in which nobody else changes the project's questions. Don't nest it."""
    # SQLite has no row locks: there the transaction itself keeps other writers out.
    lock = " FOR UPDATE" if connection.features.has_select_for_update else ""
    with transaction.atomic():
        while not (rows := run(_READ_QUEUE + lock, project.pk)):
            Queue.objects.bulk_create([Queue(project=project)], ignore_conflicts=True)
        with saving_changes(instance_of(Queue, list(rows[0]))) as queue:
            yield queue


def lock_seat(project: Project, user: User, returning: str, *params: Any) -> Sequence[Any] | None:
    """Locks the user's seat, if they have one, and renews their lease. Call it in a transaction.

    Gives the columns of `returning`, which is SQL with its `params`.
    """
    lease_ends_at = timezone.now() + timedelta(minutes=project.lease_minutes)
    rows = run(
        f"{_LOCK_SEAT} RETURNING {returning}", stored_time(lease_ends_at), project.pk, user.pk, *params
    )
    return rows[0] if rows else None


def lock_every_seat(project: Project) -> None:
    """For changing assignments that people may be answering. The queue must be locked."""
    list(Seat.objects.filter(project=project).select_for_update().values_list("pk"))


def annotator_for(project: Project, user: User) -> Annotator:
    """The user as an annotator, with a seat."""
    annotator = annotator_of(project, user)
    # Gold starts out owed at random, so that nobody can count their way to it.
    Seat.objects.get_or_create(annotator=annotator, project=project, defaults={"gold_owed": random.random()})
    return annotator
