"""The web server that `serve` supervises: `python -m rankproj.server.web HOST PORT`."""

import os
import sys

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from rankproj.server.supervisor import stop_with_supervisor

# Enough that a download and an upload leave one for judging. Each further thread slows the others.
THREADS = 3


def main(host: str, port: str) -> None:
    stop_with_supervisor()
    Granian(
        "rankproj.wsgi:application",
        address=host,
        port=int(port),
        interface=Interfaces.WSGI,
        websockets=False,
        workers=int(os.environ.get("TIEBREAK_WEB_PROCESSES") or min(os.cpu_count() or 1, 4)),
        blocking_threads=THREADS,
        blocking_threads_idle_timeout=600,
        backpressure=512,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
        log_access=bool(os.environ.get("TIEBREAK_ACCESS_LOG")),
    ).serve()


if __name__ == "__main__":
    main(*sys.argv[1:])
