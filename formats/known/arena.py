"""Battles between two models, as Chatbot Arena and MT-Bench publish them."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from .. import cells
from ..mapping import plain
from ..records import Table
from .conversations import cell_text, cells_of, messages, with_texts, written
from .signatures import by_header, has

_ROLES = {"modela": "left_system", "modelb": "right_system", "winner": "choice", "tstamp": "given_at"}
# One form has a column of ones and zeros for each outcome.
_OUTCOMES = {"winnermodela": "model_a", "winnermodelb": "model_b", "winnertie": "tie"}
_TEXTS = {"prompt": "query", "response_a": "left_text", "response_b": "right_text"}


def matches(table: Table, headers: list[str]) -> bool:
    has_texts = has(headers, "conversationa", "conversationb") or has(
        headers, "prompt", "responsea", "responseb"
    )
    return (
        has_texts
        and has(headers, "modela", "modelb")
        and (has(headers, "winner") or has(headers, *_OUTCOMES))
    )


def apply(table: Table, headers: list[str]) -> None:
    table.kind, table.ignores_the_rest = "preferences", True
    table.roles = by_header([*headers, "winner"], _ROLES) | _TEXTS
    table.frames = _battles(table, table.frames, {plain(header): header for header in headers})


def _battles(table: Table, frames: Iterator[pl.DataFrame], own: dict[str, str]) -> Iterator[pl.DataFrame]:
    sides = ["conversationa", "conversationb"] if "conversationa" in own else ["responsea", "responseb"]
    sources = [own.get(name, name) for name in ("prompt", *sides)]
    for frame in frames:
        texts = map(_parted, *[cells_of(frame, name) for name in sources])
        if "winner" not in own:
            flags = by_header(frame.columns, _OUTCOMES)
            winners = [
                pl.when(cells.text(frame[name]).is_in(["1", "1.0", "true", "True"])).then(pl.lit(outcome))
                for name, outcome in flags.items()
            ]
            frame = frame.with_columns(winner=pl.coalesce(*winners, pl.lit(None, pl.String))).drop(flags)
        yield with_texts(table, frame.drop(sources, strict=False), list(_TEXTS), texts)


def _parted(prompt: Any, left: Any, right: Any) -> tuple[str, str, str]:
    """The query is what came before the first answer. Later turns belong to each side's conversation."""
    one, other = messages(left), messages(right)
    if not (one and other):
        return cell_text(prompt), cell_text(left), cell_text(right)
    start = next((place for place, message in enumerate(one) if message.role == "assistant"), len(one))
    return written(one[:start]) or cell_text(prompt), written(one[start:]), written(other[start:])
