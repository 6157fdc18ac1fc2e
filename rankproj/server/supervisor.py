"""Keeps child processes running until this one is told to stop, and never lets them outlive it."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Self

import psutil

SUPERVISED = "TIEBREAK_SUPERVISED"
GRACE_SECONDS = 8

logger = logging.getLogger(__name__)


class Supervisor:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._children: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stopping.set())
        return self

    def __exit__(self, *exception: object) -> None:
        for child in self._children.values():
            child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self._children.values():
            try:
                child.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                _kill_tree(psutil.Process(child.pid))

    def start(self, *arguments: str) -> None:
        """Starts `python -m ARGUMENTS` in its own session, so that Ctrl-C reaches only the supervisor."""
        self._children[arguments] = subprocess.Popen(
            # -P: a folder called `projects` or `training` where the user stands must not shadow ours.
            [sys.executable, "-P", "-m", *arguments],
            stdin=subprocess.PIPE,
            env={**os.environ, SUPERVISED: "1"},
            start_new_session=True,
        )

    def all_running(self) -> bool:
        return all(child.poll() is None for child in self._children.values())

    def keep_running(self) -> None:
        while not self.stopping.wait(1):
            for arguments, child in list(self._children.items()):
                if child.poll() is not None:
                    logger.warning(
                        "%s ended with status %s; starting it again", " ".join(arguments), child.returncode
                    )
                    with suppress(ProcessLookupError):
                        os.killpg(child.pid, signal.SIGKILL)  # What it left behind may still hold the port.
                    self.start(*arguments)


def _kill_tree(process: psutil.Process) -> None:
    for member in [*process.children(recursive=True), process]:
        with suppress(psutil.NoSuchProcess):
            member.kill()


def stop_with_supervisor() -> None:
    """In a child: standard input closes when the supervisor dies, even by SIGKILL."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        _kill_tree(psutil.Process())

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=watch, daemon=True).start()
