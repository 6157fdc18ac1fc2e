"""The one way in which a file is refused."""

from collections.abc import Iterator
from contextlib import contextmanager


class BadFile(Exception):
    """What is wrong with a file, and where. `unit` is what `line` counts, if not lines."""

    def __init__(self, cause: str, *, line: int | None = None, column: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.column = column
        self.file: str | None = None
        self.unit: str | None = None

    def __str__(self) -> str:
        place = [
            self.file,
            self.line and f"{self.unit or 'line'} {self.line}",
            self.column and f"column {quote(self.column)}",
        ]
        where = ", ".join(part for part in place if part)
        return f"{where}: {self.cause}" if where else self.cause


@contextmanager
def located(file: str) -> Iterator[None]:
    """Name the file in any refusal raised inside."""
    try:
        yield
    except BadFile as problem:
        problem.file = problem.file or file
        raise


def quote(value: object) -> str:
    """A user's value, short and on one line, for a message."""
    text = " ".join(str(value).replace("\0", " ").split())
    return f'"{text[:57]}..."' if len(text) > 60 else f'"{text}"'


@contextmanager
def counted_in(unit: str) -> Iterator[None]:
    """Say what the line of any refusal raised inside counts."""
    try:
        yield
    except BadFile as problem:
        problem.unit = problem.unit or unit
        raise
