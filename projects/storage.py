"""Stored files: uploads, pair sets and models.

A backup copies the database and then the files, and must find every file that its copy of the database names.
So a file is stored before the row that names it and never changes; it is deleted after that row, always
through this storage; and while a backup runs, deleting only sets it aside.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from filelock import FileLock, Timeout

SET_ASIDE = ".deleted"
# Long enough to wait for another deletion, which takes the same lock.
DELETION_WAITS_SECONDS = 0.1


class Storage(FileSystemStorage):
    def delete(self, name: str) -> None:
        try:
            with self.keeping_files(timeout=DELETION_WAITS_SECONDS):
                super().delete(name)
        except Timeout:
            with suppress(FileNotFoundError):
                self._aside.mkdir(exist_ok=True)
                Path(self.path(name)).replace(self._aside / quote(name, safe=""))

    @contextmanager
    def keeping_files(self, timeout: float = -1) -> Iterator[None]:
        """What is deleted meanwhile, by any process, stays among `every_file` until the block ends."""
        # A backup may be run by another user than the server is.
        with FileLock(settings.DATA_DIR / "backup.lock", timeout, mode=0o666):
            try:
                yield
            finally:
                for path in self._aside.glob("*"):
                    path.unlink()

    def every_file(self) -> Iterator[tuple[str, Path]]:
        """Names and places. A file that is set aside meanwhile comes again, at its new place."""
        for folder, _, names in os.walk(self.location):
            if Path(folder) != self._aside:
                for path in (Path(folder, name) for name in names):
                    yield path.relative_to(self.location).as_posix(), path
        for path in self._aside.glob("*"):
            yield unquote(path.name), path

    @property
    def _aside(self) -> Path:
        return Path(self.location, SET_ASIDE)
