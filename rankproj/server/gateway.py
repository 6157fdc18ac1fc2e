"""Between Granian and Django. Granian's event loop waits for clients, so that no thread of Django's does.

Django's own ASGI handler would open a database connection for each request, and hold an export in memory.
"""

import asyncio
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import IO, Any

from django.conf import settings
from django.db.backends.signals import connection_created
from granian.rsgi import RSGIProtocolClosed, RSGIReadError, Scope

# First, because it sets Django up.
from rankproj.wsgi import application as django

# isort: split
from formats.limits import FILE_BYTES
from projects.errors import DISK_FULL, Refusal, is_disk_full
from projects.web.api_errors import error_body
from projects.web.json import to_json
from rankproj.server.bodies import Incoming, Reply, spool
from rankproj.server.connections import keep_cache_small

DOWNLOAD_PAUSE_SECONDS = 900
# A body is stored up to this size before Django is asked whether it wants it. A usual call to `rank/` fits.
UNCHECKED_BYTES = 512 * 1024

# Judging has threads of its own, so that it waits for no report, and exports, so that nothing waits for them.
_JUDGING, _EXPORTING, _OTHER = ThreadPoolExecutor(2), ThreadPoolExecutor(1), ThreadPoolExecutor(3)
_JUDGING_REQUEST = re.compile(r"POST /api/v1/projects/[^/]+/(assignments|judgments)/$|\w+ /(healthz|readyz)$")
_EXPORTING_REQUEST = re.compile(r"GET /.+/exports/[^/]+/$")

connection_created.connect(keep_cache_small)


class BodyWanted(BaseException):
    """Not an `Exception`, so that it passes through Django's error handling."""


class UnreadBody:
    def read(self, size: int = -1) -> bytes:
        raise BodyWanted

    readline = read


async def application(scope: Scope, protocol: Any) -> None:
    incoming = Incoming(protocol.reader())
    # A client that has left, or has paused for too long, is owed nothing more.
    with suppress(RSGIReadError, RSGIProtocolClosed, TimeoutError):
        try:
            reply = await _answer(_environ(scope), incoming)
        except Refusal as refusal:
            body = to_json(error_body(refusal.code, str(refusal)))
            protocol.write_bytes(refusal.status, [("Content-Type", "application/json")], body)
        else:
            with closing(reply):
                await _send(reply, protocol)
        await incoming.discard_rest()


def _environ(scope: Scope) -> dict[str, Any]:
    host, _, port = scope.server.rpartition(":")
    environ = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope.headers.items():
        # X_Forwarded_For would otherwise pass for the proxy's X-Forwarded-For.
        if "_" not in name:
            key = name.upper().replace("-", "_")
            key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
            separator = "; " if name == "cookie" else ","
            environ[key] = f"{environ[key]}{separator}{value}" if key in environ else value
    if scope.authority:
        environ.setdefault("HTTP_HOST", scope.authority)
    return environ


async def _answer(environ: dict[str, Any], incoming: Incoming) -> Reply:
    size, declared = 0, int(environ.get("CONTENT_LENGTH", 0))
    _check_size(environ, declared)
    with spool() as body:
        while not incoming.ended:
            piece = await incoming.read()
            if size <= UNCHECKED_BYTES < size + len(piece) and not incoming.ended:
                # So that an outsider's upload is refused at once, and cannot fill the disk.
                with suppress(BodyWanted):
                    return await _ask_django(environ, UnreadBody(), declared or size + len(piece))
            size += len(piece)
            _check_size(environ, size)
            _keep(body, piece)
            del piece  # Or each stalled upload would hold its last one.
        if size < declared:
            raise RSGIReadError
        body.seek(0)
        return await _ask_django(environ, body, size)


def _check_size(environ: dict[str, Any], size: int) -> None:
    has_files = environ.get("CONTENT_TYPE", "").lower().startswith("multipart/")
    if has_files and size > FILE_BYTES:
        message = f"An upload may hold {FILE_BYTES >> 30} GB. Compress it, or send it in parts."
    elif not has_files and size > (limit := settings.DATA_UPLOAD_MAX_MEMORY_SIZE):
        message = f"A request may hold {limit >> 20} MB. Send less at a time, or upload a file."
    else:
        return
    raise Refusal(message, code="too_large", status=413)


def _keep(body: IO[bytes], piece: bytes) -> None:
    try:
        body.write(piece)
        body.flush()
    except OSError as error:
        if not is_disk_full(error):
            raise
        with suppress(OSError):  # Closing tries once more to write what is left.
            body.close()
        raise Refusal(DISK_FULL, code="disk_full", status=507) from error


async def _ask_django(environ: dict[str, Any], body: IO[bytes] | UnreadBody, size: int) -> Reply:
    reply = Reply()

    def respond() -> None:
        try:
            request = environ | {"wsgi.input": body, "CONTENT_LENGTH": str(size)}
            with closing(django(request, reply.start)) as response:
                reply.fill(response)
        except BaseException as error:
            reply.finish(error)
        else:
            reply.finish()

    _threads_for(f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}").submit(respond)
    await reply.started()
    return reply


def _threads_for(request: str) -> ThreadPoolExecutor:
    if _JUDGING_REQUEST.match(request):
        return _JUDGING
    return _EXPORTING if _EXPORTING_REQUEST.match(request) else _OTHER


async def _send(reply: Reply, protocol: Any) -> None:
    if reply.file is None:
        protocol.write_bytes(reply.status, reply.headers, reply.content)
        return
    writer = protocol.writer(reply.status, reply.headers)
    try:
        async for piece in reply.pieces():
            async with asyncio.timeout(DOWNLOAD_PAUSE_SECONDS):
                await writer.write_bytes(piece)
    except BaseException:
        # Or the client would take a part of the file for all of it.
        writer.abort()
        raise
