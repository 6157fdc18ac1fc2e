"""Paths and data frames as the files of a request."""

import io
import os
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    import polars as pl


class PandasFrame(Protocol):
    def to_json(self, *args: Any, **kwargs: Any) -> Any: ...


Table: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | PandasFrame"


def as_upload(table: Table, number: int, opened: ExitStack) -> tuple[str, IO[bytes]]:
    """A frame goes as JSON Lines, which keeps its types and its lists."""
    if isinstance(table, str | os.PathLike):
        return Path(table).name, opened.enter_context(Path(table).open("rb"))
    frame: Any = table
    if hasattr(frame, "write_ndjson"):
        lines = frame.write_ndjson()
    elif hasattr(frame, "to_json"):
        # An index that has a name holds data, often the ids.
        frame = frame.reset_index() if set(frame.index.names) - {None, *frame.columns} else frame
        lines = frame.to_json(orient="records", lines=True, date_format="iso", double_precision=15)
    else:
        raise TypeError(f"Give a path, or a Polars or pandas data frame, not a {type(table).__name__}.")
    return f"frame-{number}.jsonl", io.BytesIO(lines.encode())
