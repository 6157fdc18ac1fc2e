"""Names for the processes that hold jobs, so that one killed on this machine is noticed at once."""

import socket
from functools import cache

import psutil


@cache
def this_process() -> str:
    return f"{socket.gethostname()} {psutil.Process().pid}"


def is_known_dead(process: str) -> bool:
    host, _, pid = process.rpartition(" ")
    if host != socket.gethostname():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
