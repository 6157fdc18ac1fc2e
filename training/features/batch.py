"""Candidates as the computed features see them, whether they are stored or have just been sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A document's fields by name: a string, a number, or a list of strings.
Content = Mapping[str, Any]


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


def number_of(value: Any) -> float:
    """A field's value as a number. It may be text where the field's type was changed after the import."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        return np.nan
    return number if abs(number) <= 3.4e38 else np.nan
