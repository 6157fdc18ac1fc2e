"""Cells that hold a conversation, as TRL's and the arenas' files have them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from .. import cells
from ..records import Table


class Message(NamedTuple):
    role: str
    text: str


def messages(cell: Any) -> list[Message] | None:
    """None unless the cell is a list of messages, which a CSV file holds as JSON."""
    items = json_list(cell)
    if not items or not all(isinstance(item, dict) for item in items):
        return None
    return [
        Message(str(item.get("role", item.get("from", ""))), _text(item.get("content", item.get("value"))))
        for item in items
    ]


def json_list(cell: Any) -> list[Any] | None:
    if isinstance(cell, bytes) or (isinstance(cell, str) and cell.startswith(('[{"', '["', "[null"))):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell if isinstance(cell, list) else None


def _text(content: Any) -> str:
    """A message's content may be a list of parts, of which some are images."""
    if isinstance(content, list):
        return "\n".join(str(part["text"]) for part in content if isinstance(part, dict) and part.get("text"))
    return str(content or "")


def written(conversation: list[Message]) -> str:
    """One message is its text. In several, each says who spoke."""
    if len(conversation) == 1:
        return conversation[0].text
    return "\n\n".join(f"{role.capitalize()}: {text}" if role else text for role, text in conversation)


def cell_text(cell: Any) -> str:
    if conversation := messages(cell):
        return written(conversation)
    return "\n\n".join(str(part) for part in json_list(cell) or [cell] if part is not None)


def cells_of(frame: pl.DataFrame, header: str) -> list[Any]:
    if header not in frame.columns:
        return [None] * len(frame)
    return (cells.text(frame[header]) if frame[header].dtype.is_numeric() else frame[header]).to_list()


def with_texts(
    table: Table, frame: pl.DataFrame, names: list[str], texts: Iterator[tuple[str, str, str]]
) -> pl.DataFrame:
    """A frame with its prompts and two answers replaced, less the rows that compare nothing."""
    # JSON can spell half of a character, which no text can hold.
    rows = [[text.strip().encode(errors="replace").decode() or None for text in row] for row in texts]
    new = pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
    is_a_pair = (new[names[1]] != new[names[2]]).fill_null(False)
    table.left_out["an answer is empty, or both are the same"] += int((~is_a_pair).sum())
    return frame.with_columns(new).filter(is_a_pair)
