"""Users' text as safe HTML."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING, Any

import nh3
import numpy as np
from django.utils.safestring import SafeString

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LONGEST_TITLE = 200
EMPTY: tuple[Any, ...] = (None, "", [])
WEB = ("http://", "https://")
LINK = {"target": "_blank", "rel": "noopener noreferrer"}
BLOCKS = ("p", "ul", "ol", "blockquote", "table", "h1", "h2", "h3", "h4", "h5", "h6")

_cleaner = nh3.Cleaner(
    link_rel=LINK["rel"],
    url_schemes={"http", "https", "mailto"},
    # A relative address would point into Tiebreak itself.
    url_relative="deny",
    set_tag_attribute_values={
        **{tag: {"dir": "auto"} for tag in BLOCKS},
        "a": {"target": LINK["target"]},
        "img": {"referrerpolicy": "no-referrer"},
        # It may scroll sideways, so the keyboard must be able to reach it.
        "pre": {"tabindex": "0"},
    },
)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to load, and most processes never need it.

    return MarkdownIt("js-default")


@lru_cache(maxsize=256)
def markdown_html(text: str) -> SafeString:
    """CommonMark with tables. HTML in the text stays text."""
    return SafeString(_cleaner.clean(_parser().render(text)))


def _value_html(name: str, kind: str, value: Any) -> str:
    text = np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)
    address = text.strip().lower()
    if kind == "markdown":
        return markdown_html(text)
    if kind == "image" and address.startswith((*WEB, "data:image/")):
        return f'<img src="{escape(text)}" alt="{escape(name)}" referrerpolicy="no-referrer">'
    if kind == "link" and address.startswith(WEB):
        return f'<a href="{escape(text)}" target="{LINK["target"]}" rel="{LINK["rel"]}">{escape(text)}</a>'
    return f'<p class="plain" dir="auto">{escape(text)}</p>'


def document_html(fields: Iterable[tuple[str, str]], content: Mapping[str, Any]) -> SafeString:
    """The given (name, type) fields of a document. The first that is text, if short, is its title."""
    present = [(name, kind) for name, kind in fields if content.get(name) not in EMPTY]
    first_text = next((name for name, kind in present if kind in ("text", "markdown")), None)
    parts = []
    for name, kind in present:
        value = content[name]
        is_short = isinstance(value, str) and len(value) <= LONGEST_TITLE and "\n" not in value
        if name == first_text and kind == "text" and is_short:
            parts.append(f'<p class="document-title" dir="auto">{escape(value)}</p>')
            continue
        if isinstance(value, list):
            body = f"<ul>{''.join(f'<li>{_value_html(name, kind, one)}</li>' for one in value)}</ul>"
        else:
            body = _value_html(name, kind, value)
        is_obvious = kind == "image" or name == first_text
        label = "" if is_obvious else f'<span class="field-name" dir="auto">{escape(name)}</span>'
        parts.append(f'<div class="field field-{kind}">{label}{body}</div>')
    return SafeString("".join(parts))
