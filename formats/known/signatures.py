"""What a known format is recognised from, and the few things that several formats share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from .. import objects
from ..cells import refuse, restored_ids
from ..json_rows import Row
from ..mapping import Mapping, plain
from ..records import BATCH_ROWS, LINE, Table
from ..text import Text

NUMBER = r"[-+]?\d[\d.]*(?:[eE][-+]?\d+)?"
# In TREC's and LETOR's files, -1 is a document of the pool that nobody judged.
UNJUDGED = {"-1": "skip"}


@dataclass
class TextFile:
    """`lines` are its first, less comments. `paths` are those of `json_rows.first_paths`, if it is JSON."""

    name: str
    text: Text
    mapping: Mapping
    lines: list[str]
    paths: set[str]
    # From LightGBM's `.query` file, if one came with it.
    group_sizes: np.ndarray | None
    open_again: Callable[[], Text]

    def table(self, format: str, frames: Iterator[pl.DataFrame], **rules: Any) -> Table:
        return Table(self.name, format, frames, self.text.fraction_read, **rules)

    def table_of(self, format: str, rows: Iterable[Row], **rules: Any) -> Table:
        return self.table(format, objects.frames(rows), **rules)


def has(headers: Iterable[str], *keys: str) -> bool:
    return set(keys) <= set(map(plain, headers))


def by_header(headers: Iterable[str], roles: dict[str, str]) -> dict[str, str]:
    """Roles that are given by plain name, under the file's own spelling."""
    return {header: roles[plain(header)] for header in headers if plain(header) in roles}


def word_frames(text: Text, names: list[str]) -> Iterator[pl.DataFrame]:
    """TREC's lines: so many values, parted by any white space."""
    for lines in text.frames():
        lines = lines.filter(~pl.col("text").str.starts_with("#"))
        for part in lines.iter_slices(BATCH_ROWS):
            words = part["text"].str.extract_all(r"\S+")
            cause = f"A line must have {len(names)} values ({', '.join(names)}), parted by spaces."
            refuse(part, None, words.list.len() != len(names), cause)
            frame = pl.DataFrame(
                {LINE: part[LINE], **{name: words.list.get(i) for i, name in enumerate(names)}}
            )
            yield frame.with_columns(restored_ids(pl.col("query_id", "doc_id")))
