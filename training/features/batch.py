"""Candidates as the computed features see them, whether they are stored or have just been sent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A document's fields by name: a string, a number, or a list of strings.
Content = Mapping[str, Any]
# Text takes some twenty times its size in memory while it is being matched.
BATCH_CHARACTERS = 500_000
TITLE_NAMES = ("title", "name")
# So that one long list leaves room for the others.
_EMBEDDED_ITEMS = 5


@dataclass(frozen=True)
class Batch:
    """Each row joins one of `queries` to one of `contents`. There are fewer than 65,536 of either."""

    queries: Sequence[str]
    contents: Sequence[Content]
    query_of_row: NDArray[np.int64]
    content_of_row: NDArray[np.int64]


def items_of(value: Any) -> Sequence[str]:
    """A field's value as texts."""
    if isinstance(value, str):
        return (value,)
    if isinstance(value, list):
        return [str(item) for item in value if item is not None]
    return () if value is None else (str(value),)


def embedded_text(content: Content, fields: Sequence[str]) -> str:
    """What an embedding model reads of a document."""
    texts = (", ".join(items_of(content.get(name))[:_EMBEDDED_ITEMS]) for name in fields)
    return ". ".join(filter(None, texts))


def number_of(value: Any) -> float:
    """A field's value as a number. It may be text where the field's type was changed after the import."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        return np.nan
    return number if abs(number) <= 3.4e38 else np.nan


def characters_of(content: Content) -> int:
    return sum(sum(map(len, items_of(value))) for value in content.values())


def spans_within(sizes: Iterable[int], room: int, most: int = 65_535) -> Iterator[slice]:
    """Cuts a list into runs of at `most` so many items that fit the `room`. A larger item runs alone."""
    start = end = used = 0
    for size in sizes:
        if end > start and (used + size > room or end - start == most):
            yield slice(start, end)
            start, used = end, 0
        end, used = end + 1, used + size
    if end > start:
        yield slice(start, end)
