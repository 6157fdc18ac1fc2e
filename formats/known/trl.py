"""TRL's preferences: standard or conversational, with the prompt apart or implicit, paired or unpaired."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from .. import headers as names
from ..mapping import plain
from ..records import Table
from .conversations import cell_text, cells_of, messages, with_texts, written
from .signatures import by_header, has

_ASSISTANT = "\n\nAssistant:"


def matches(table: Table, headers: list[str]) -> bool:
    is_paired = has(headers, "chosen", "rejected") and not names.claimants(headers, "query_id")
    has_prompt = has(headers, "prompt") and (
        has(headers, "chosen", "rejected") or has(headers, "completion", "label")
    )
    return is_paired or has_prompt


def apply(table: Table, headers: list[str]) -> None:
    own = {plain(header): header for header in headers}
    if "chosen" not in own:
        table.roles = by_header(headers, {"prompt": "query", "completion": "field", "label": "grade"})
        table.frames = (_unpaired(frame, [own["prompt"], own["completion"]]) for frame in table.frames)
        return
    asked = own.get("prompt") or next(iter(names.claimants(headers, "query")), None)
    asked = asked or own.get("instruction") or own.get("input") or "prompt"
    table.kind, table.roles, table.ignores_the_rest = "preferences", {asked: "query"}, True
    table.frames = _paired(table, table.frames, [asked, own["chosen"], own["rejected"]])


def _unpaired(frame: pl.DataFrame, headers: list[str]) -> pl.DataFrame:
    return frame.with_columns(
        pl.Series(name, map(cell_text, cells_of(frame, name)), pl.String) for name in headers
    )


def _paired(table: Table, frames: Iterator[pl.DataFrame], headers: list[str]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        yield with_texts(table, frame, headers, map(_parted, *(cells_of(frame, name) for name in headers)))


def _parted(prompt: Any, chosen: Any, rejected: Any) -> tuple[str, str, str]:
    """The prompt, and the two answers without it. What both answers start with is the prompt too."""
    asked = cell_text(prompt)
    one, other = messages(chosen), messages(rejected)
    if one and other:
        shared = _shared(one[:-1], other[:-1])
        is_all_of_it = shared > 1 and not messages(prompt)
        asked = written(one[:shared]) if is_all_of_it or not asked else asked
        return asked, written(one[shared:]), written(other[shared:])
    better, worse = cell_text(chosen), cell_text(rejected)
    start = better[: _shared(better, worse)]
    if not asked:
        asked = _implicit_prompt(start)
    elif not (start.startswith(asked) and "\n" in start[: len(asked) + 1]):
        return asked, better, worse
    return asked, better[len(asked) :], worse[len(asked) :]


def _shared(one: Sequence[Any], other: Sequence[Any]) -> int:
    """How long a start the two have in common."""
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _implicit_prompt(start: str) -> str:
    """Answers may begin alike too, so the prompt ends at the last turn, or else with a whole word."""
    if _ASSISTANT in start:
        return start[: start.rindex(_ASSISTANT) + len(_ASSISTANT)]
    return start[: max(start.rfind(" "), start.rfind("\n")) + 1] or start
