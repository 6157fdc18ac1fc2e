"""The locks that keep the queue right: a project's queue, then an annotator's seat, always in that order."""

import fcntl
import random
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import orjson
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from annotations.models import Annotator, Lane, Queue, Seat
from annotations.queue.sql import stored_time
from projects.db.prepared import run
from projects.models import Project


def _for_each_lane() -> list[int]:
    return [0] * len(Lane)


@dataclass
class QueueState:
    # The last position given out in each lane.
    ends: list[int] = field(default_factory=_for_each_lane)
    # Rises when questions behind the annotators' cursors may have opened.
    epoch: int = 0
    # The settings and the revision that the questions were last brought in line with.
    overlap_settings: str = ""
    screen_settings: str = ""
    revision: int = 0
    # How many held-out questions are owed, to keep their share of the effort.
    held_out_owed: float = 0
    # Lanes that their planner has nothing to add to.
    planned_out: list[int] = field(default_factory=list)
    # The last query that the plain planner visited, and whether this round of the queries has added anything.
    plain_after: list[Any] = field(default_factory=list)
    plain_added: bool = False

    def next_positions(self, lane: int, count: int) -> range:
        self.ends[lane] += count
        return range(self.ends[lane] - count + 1, self.ends[lane] + 1)

    def plan_afresh(self) -> None:
        self.planned_out, self.plain_added = [], True


@dataclass
class Place:
    # In each lane, nothing up to this position is left for the annotator.
    cursors: list[int] = field(default_factory=_for_each_lane)
    epoch: int = 0
    # The run of questions about one query that they are in.
    lane: int = Lane.PLAIN
    query: int = 0
    run: int = 0
    # Starts at random, so that nobody can count their way to the gold.
    gold_owed: float = field(default_factory=random.random)


@dataclass
class Sitter:
    """An annotator whose seat is locked."""

    pk: int
    # The answers of models and of excluded people use up no overlap.
    counts: bool
    place: Place

    def save_place(self) -> None:
        run("UPDATE annotations_seat SET place = %s WHERE annotator_id = %s", _json(self.place), self.pk)


def _json(state: QueueState | Place) -> str:
    return orjson.dumps(state).decode()


def writers_turn() -> AbstractContextManager[Any]:
    """SQLite's writers sleep and poll for their turn, and some starve. At a file lock they queue for it."""
    return _file_lock() if connection.vendor == "sqlite" else nullcontext()


@contextmanager
def _file_lock() -> Iterator[None]:
    with _one_thread, (settings.DATA_DIR / "writers.lock").open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


_one_thread = threading.Lock()


@contextmanager
def locked_queue(project: Project) -> Iterator[QueueState]:
    """A transaction in which nobody else changes the project's questions. Don't nest it."""
    # SQLite has no row locks: there the transaction itself keeps other writers out.
    lock = " FOR UPDATE" if connection.features.has_select_for_update else ""
    with transaction.atomic():
        while not (
            rows := run(f"SELECT state FROM annotations_queue WHERE project_id = %s{lock}", project.pk)
        ):
            Queue.objects.bulk_create([Queue(project=project)], ignore_conflicts=True)
        state = QueueState(**orjson.loads(rows[0][0]))
        before = _json(state)
        yield state
        if (after := _json(state)) != before:
            run("UPDATE annotations_queue SET state = %s WHERE project_id = %s", after, project.pk)


def take_seat(project: Project, user: User) -> Sitter | None:
    """Locks the user's seat, if they have one, and renews their lease. Call it in a transaction."""
    rows = run(
        """UPDATE annotations_seat SET lease_ends_at = %s
        WHERE annotator_id = (SELECT id FROM annotations_annotator WHERE project_id = %s AND user_id = %s)
        RETURNING annotator_id, place,
            (SELECT is_model OR excluded FROM annotations_annotator WHERE id = annotator_id)""",
        stored_time(timezone.now() + timedelta(minutes=project.lease_minutes)),
        project.pk,
        user.pk,
    )
    return Sitter(rows[0][0], not rows[0][2], Place(**orjson.loads(rows[0][1]))) if rows else None


def lock_every_seat(project: Project) -> None:
    """For changing assignments that people may be answering. The queue must be locked."""
    list(Seat.objects.filter(project=project).select_for_update().values_list("pk"))


def annotator_for(project: Project, user: User) -> Annotator:
    """The user as an annotator, with a seat. A person's imported answers under their name are theirs."""
    annotators = Annotator.objects.filter(project=project)
    if not annotators.filter(user=user).exists():
        namesake = annotators.filter(name=user.username)
        # One that has a seat belonged to another log-in.
        if not namesake.filter(user=None, is_model=False, seat=None).update(user=user, source=None):
            name = f"{user.username} ({user.pk})" if namesake.exists() else user.username
            annotators.create(project=project, user=user, name=name)
    annotator = annotators.get(user=user)
    Seat.objects.get_or_create(annotator=annotator, project=project)
    return annotator
