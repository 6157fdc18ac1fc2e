"""Calling a function in a scratch installation: another process, on SQLite, with a data folder of its own.

Data that an older version stored is migrated there. A migration then sees what it sees in any upgrade,
the default database and the stored files, and cannot touch this installation's.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import django
from django.conf import settings
from django.utils.module_loading import import_string

from projects.errors import Refusal

REFUSED = 3

logger = logging.getLogger(__name__)


def call_in_scratch(
    folder: Path,
    function: Callable[..., object],
    *arguments: str,
    while_waiting: Callable[[], None] = lambda: None,
) -> None:
    """`while_waiting` is called every second, and stops the work if it raises."""
    command = [sys.executable, "-m", __name__, f"{function.__module__}.{function.__name__}", *arguments]
    env = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "rankproj.settings",
        "TIEBREAK_DATA_DIR": str(folder),
        "TIEBREAK_SECRET_KEY": "nothing is signed",
        "DATABASE_URL": "",
        "REDIS_URL": "",
    }
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=env, cwd=settings.BASE_DIR, stdout=pipe, stderr=pipe) as process:
        try:
            while process.returncode is None:
                while_waiting()
                with suppress(subprocess.TimeoutExpired):
                    output, errors = (one.decode(errors="replace") for one in process.communicate(timeout=1))
        finally:
            process.kill()
    if process.returncode == REFUSED:
        raise Refusal(output)
    if process.returncode:
        logger.error("%s failed:\n%s", function.__name__, errors)
        cause = errors.strip().rpartition("\n")[2] or f"its process ended with status {process.returncode}"
        raise Refusal(f"The data could not be brought up to this version, so nothing was changed: {cause}")


if __name__ == "__main__":
    django.setup()
    try:
        import_string(sys.argv[1])(*sys.argv[2:])
    except Refusal as refusal:
        sys.stdout.buffer.write(str(refusal).encode())
        sys.exit(REFUSED)
