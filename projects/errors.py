import errno
from typing import Any

DISK_FULL = "The disk is full. Free some space, and try again."


class Refusal(Exception):
    """Something that cannot be done, said in words for whoever asked.

    The API answers with `status`, a command prints the message, and a job fails with it as the reason.
    """

    def __init__(self, message: str, *, code: str = "refused", status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        # Ways to settle it, where there are some: each has a `label`, and the part of a request that says it.
        self.remedies: list[dict[str, Any]] = []


def is_disk_full(error: BaseException) -> bool:
    """As the operating system, SQLite or PostgreSQL reports it."""
    cause = error.__cause__
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"
    )
