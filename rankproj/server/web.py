"""The web server that `serve` supervises: `python -m rankproj.server.web HOST PORT`."""

import os
import resource
import sys

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from rankproj.server.supervisor import stop_with_supervisor

# Requests that one process has open at once. Most of them only wait for their clients.
MOST_REQUESTS = 2048


def main(host: str, port: str) -> None:
    stop_with_supervisor()
    _allow_open_files(4 * MOST_REQUESTS)
    # glibc would give each thread a heap of its own, which stays as large as its largest request made it.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    Granian(
        "rankproj.server.gateway:application",
        address=host,
        port=int(port),
        interface=Interfaces.RSGI,
        websockets=False,
        workers=int(os.environ.get("TIEBREAK_WEB_PROCESSES") or min(os.cpu_count() or 1, 4)),
        backpressure=MOST_REQUESTS,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
        log_access=bool(os.environ.get("TIEBREAK_ACCESS_LOG")),
    ).serve()


def _allow_open_files(count: int) -> None:
    """A waiting request holds a socket and a file, and a Mac starts with a limit of 256."""
    now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= now < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, most) if most >= 0 else count, most))


if __name__ == "__main__":
    main(*sys.argv[1:])
