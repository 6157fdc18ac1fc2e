"""TREC topics: the `<top>` form, whose tags need not close, and the XML of later tracks."""

import html
import re
from collections.abc import Iterator

from .. import limits
from ..json_rows import Row
from ..records import Table
from ..text import too_long
from .signatures import TextFile

_START = re.compile(r"<(?:top|topic)(?:\s[^<>]*)?>", re.IGNORECASE)
_PART = re.compile(r"<(\w+)[^<>]*>([^<]*)")
_CAPTION = re.compile(r"^(Number|Topic|Description|Narrative):\s*", re.IGNORECASE)
_CONTEXT = ("desc", "description", "question", "narr", "narrative")


def matches(file: TextFile) -> bool:
    return file.lines[0].startswith("<") and any(map(_START.search, file.lines))


def read(file: TextFile) -> list[Table]:
    return [file.table_of("topics", _rows(file), kind="queries", unit="topic")]


def _rows(file: TextFile) -> Iterator[Row]:
    text = file.text.read(limits.WHOLE_CHARACTERS)
    if file.text.read(1):
        raise too_long(1, limits.WHOLE_CHARACTERS)
    for number, (tag, body) in enumerate(zip(_START.findall(text), _START.split(text)[1:], strict=True), 1):
        written = {name.lower(): " ".join(html.unescape(part).split()) for name, part in _PART.findall(body)}
        parts = {name: _CAPTION.sub("", part) for name, part in written.items()}
        attribute = re.search(r"""\b(?:number|id)=["']([^"']*)""", tag)
        query_id = attribute[1] if attribute else parts.get("num") or parts.get("number", "")
        # The first years' topics are numbered 051 and so on, and their qrels 51.
        if written.get("title", "").startswith("Topic:"):
            query_id = query_id.lstrip("0")
        query = parts.get("query") or parts.get("title") or parts.get("desc") or parts.get("description")
        context = [parts[name] for name in _CONTEXT if parts.get(name) and parts[name] != query]
        yield number, len(body), {"query_id": query_id, "query": query, "context": "\n\n".join(context)}
