"""Request and response bodies, kept in temporary files while a client takes its time."""

import asyncio
import io
import os
import threading
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings

IN_MEMORY_BYTES = 64 * 1024
# A paused download leaves several of these waiting in memory.
PIECE_BYTES = 64 * 1024
UPLOAD_PAUSE_SECONDS = 120


def spool() -> IO[bytes]:
    """Beside the data, since the system's temporary folder may be small, or in memory."""
    return SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(settings.DATA_DIR))


class Incoming:
    """A request's body, piece by piece."""

    def __init__(self, reader: Any) -> None:
        self._reader, self.ended = reader, False

    async def read(self) -> bytes:
        async with asyncio.timeout(UPLOAD_PAUSE_SECONDS):
            piece, self.ended = await self._reader.read()
        return piece

    async def discard_rest(self) -> None:
        """Most clients look for an answer only once they have sent everything."""
        while not self.ended:
            await self.read()


class Reply:
    """A thread fills it as fast as Django answers, and the event loop reads it as fast as the client does."""

    def __init__(self) -> None:
        self.status = 500
        self.headers: list[tuple[str, str]] = []
        # The body is one of these two: bytes, or a file that may still be growing.
        self.content = b""
        self.file: IO[bytes] | None = None
        self._finished = self._closed = False
        self._error: BaseException | None = None
        self._file_lock = threading.Lock()
        self._loop, self._changed = asyncio.get_running_loop(), asyncio.Event()

    def start(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        self.status, self.headers = int(status[:3]), [(name, value.strip()) for name, value in headers]

    def fill(self, response: Any) -> None:
        if not response.streaming:
            self.content = response.content
        elif isinstance(stored := getattr(response, "file_to_stream", None), io.BufferedReader):
            self.file = os.fdopen(os.dup(stored.fileno()), "rb")
        else:
            self.file = spool()
            for chunk in response:
                with self._file_lock:
                    if self._closed:
                        return
                    self.file.seek(0, os.SEEK_END)
                    self.file.write(chunk)
                self._loop.call_soon_threadsafe(self._changed.set)

    def finish(self, error: BaseException | None = None) -> None:
        self._error, self._finished = error, True
        self._loop.call_soon_threadsafe(self._changed.set)

    async def started(self) -> None:
        await self._changed.wait()
        if self._error:
            raise self._error

    async def pieces(self) -> AsyncIterator[bytes]:
        assert self.file is not None
        sent = 0
        while True:
            self._changed.clear()
            finished = self._finished
            with self._file_lock:
                self.file.seek(sent)
                piece = self.file.read(PIECE_BYTES)
            if piece:
                sent += len(piece)
                yield piece
            elif not finished:
                await self._changed.wait()
            elif self._error:
                raise self._error
            else:
                return

    def close(self) -> None:
        with self._file_lock:
            self._closed = True
            if self.file:
                self.file.close()
