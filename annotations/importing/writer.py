"""Writing an import's hidden rows on a second thread, while the first reads on."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from django.db import connection, connections

from projects.jobs import RunningJob

# A small import is over before a second connection would pay.
ROWS_WITHOUT_A_THREAD = 5000
# About one batch's, which bounds the memory.
_WRITES_WAITING = 6


class Writer:
    """Does writes in the order in which they come. One that fails is raised by a later call."""

    def __init__(self) -> None:
        self._thread: ThreadPoolExecutor | None = None
        self._waiting: deque[Future[None]] = deque()
        self._rows = 0

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """However the block ends, nothing is written after it."""
        # No other connection can see into an open transaction.
        if connection.in_atomic_block:
            yield
            return
        with ThreadPoolExecutor(1, "import-writer") as self._thread:
            try:
                yield
                self.wait()
            finally:
                while self._waiting:
                    self._waiting.pop().cancel()
                self._thread.submit(connections.close_all)
                self._thread = None

    def soon(self, write: Callable[[], None], rows: int = 0) -> None:
        self._rows += rows
        if self._thread and self._rows > ROWS_WITHOUT_A_THREAD:
            self.wait(_WRITES_WAITING - 1)
            self._waiting.append(self._thread.submit(write))
        else:
            write()

    def now(self, write: Callable[[], None], rows: int) -> None:
        """PostgreSQL does it beside the writes that are waiting. SQLite has one lock, so there it is last."""
        if connection.vendor == "sqlite":
            self.soon(write, rows)
            self.wait()
        else:
            self._rows += rows
            write()

    def wait(self, leaving: int = 0) -> None:
        while len(self._waiting) > leaving:
            self._waiting.popleft().result()


@contextmanager
def hidden_transaction(job: RunningJob) -> Iterator[None]:
    """Its commit does not wait for the disk. The one that publishes does, and so for all before it."""
    with connection.cursor() as cursor:
        if connection.in_atomic_block:
            with job.writing():
                yield
        elif connection.vendor == "postgresql":
            with job.writing():
                cursor.execute(_postgresql_settings())
                yield
        else:
            (usual,) = cursor.execute("PRAGMA synchronous").fetchone()
            cursor.execute(f"PRAGMA synchronous = {min(usual, 1)}")
            try:
                with job.writing():
                    yield
            finally:
                cursor.execute(f"PRAGMA synchronous = {usual}")


@cache
def _postgresql_settings() -> str:
    """The default compression would take longer over packed features than all else that the server does."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT enumvals FROM pg_settings WHERE name = 'default_toast_compression'")
        compression = "lz4" if "lz4" in cursor.fetchone()[0] else "pglz"
    return f"SET LOCAL synchronous_commit = off; SET LOCAL default_toast_compression = {compression}"
