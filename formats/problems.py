"""The one way in which a file is refused."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Remedy:
    """One way to settle a refusal: what the user would be saying, and the part of a mapping that says it.

    In a `template`, the words in capitals are for the user to replace.
    """

    label: str
    mapping: dict[str, Any]
    template: bool = False


class BadFile(Exception):
    """What is wrong with a file, and where. `unit` is what `line` counts, if not lines."""

    def __init__(
        self,
        cause: str,
        *,
        line: int | None = None,
        column: str | None = None,
        remedies: Sequence[Remedy] = (),
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedies = list(remedies)
        self.line = line
        self.column = column
        self.file: str | None = None
        self.unit: str | None = None

    def offered(self, *, among_others: bool) -> list[dict[str, Any]]:
        """The remedies as plain values. Among other files, each speaks for its own file alone."""
        remedies = [asdict(remedy) for remedy in self.remedies]
        if among_others and self.file:
            return [remedy | {"mapping": {"files": {self.file: remedy["mapping"]}}} for remedy in remedies]
        return remedies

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


def listed(values: Sequence[object], most: int = 8) -> str:
    """Some of a user's values, for a message."""
    quoted = [quote(value) for value in values[:most]]
    if len(values) > most:
        quoted.append(f"{len(values) - most:,} more")
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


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
