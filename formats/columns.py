"""What each column of a table is taken for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from . import cells, headers, kinds, limits
from .headers import CONTENT_NAMES, NAMES, key
from .mapping import Mapping
from .objects import FEATURES, FIELDS
from .problems import BadFile
from .records import LINE, Table

# A label must never become a feature, nor be shown. A product's `rating` beside a grade is no label.
_LABEL = re.compile(
    r"relevan|grade(?!.*level)|judge?ment|annotat|label$|qrel|^(gain|target|rel|y|choice|winner)$"
)
_ROW_NUMBER = re.compile(r"^(unnamed\d+|index|indexlevel\d+|row|rowid|rownumber|no|)$")
_NEVER_SHOWN = {*NAMES["system"], *NAMES["split"], "source", "method", "strategy", "pipeline", "fold", "rank"}
_ID = re.compile(r"(^|[\W_])(?i:id|uuid|sku)$|[a-z]I[dD]$")
_IMAGE = r"(?i)\.(jpe?g|png|gif|webp|avif|svg)([?#].*)?$"
_MARKDOWN = r"(?m)^(#{1,6} |[-*] .*\n+[-*] |```|\|.*\|$)|\*\*\S[^*\n]*\*\*"


@dataclass
class Column:
    """`name` and `type` are those of the field or feature that the column becomes."""

    header: str
    role: str
    name: str = ""
    type: str = ""
    packed: bool = False
    examples: list[str] = field(default_factory=list)


class KnownField(NamedTuple):
    name: str
    type: str
    # Its values are a candidate's features, not a document's content.
    packed: bool


class KnownFields:
    """The project's fields. A column `Title` is the field `title`, whose type it takes."""

    def __init__(self, fields: Iterable[KnownField] = ()) -> None:
        self._by_folded = {_fold(field.name): field for field in fields}

    def get(self, name: str) -> KnownField | None:
        return self._by_folded.get(_fold(name))

    def spelling(self, name: str) -> str:
        return known.name if (known := self.get(name)) else name

    def add(self, field: KnownField) -> None:
        self._by_folded.setdefault(_fold(field.name), field)


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.casefold())


class Columns:
    """A table's kind and columns. An empty or late column is settled when it first has a value."""

    def __init__(self, table: Table, sample: pl.DataFrame, mapping: Mapping, known: KnownFields) -> None:
        self._mapping, self._known = mapping, known
        self.kind, self._roles = kinds.decide(table, sample, mapping)
        self._format_roles = table.roles
        self.all: dict[str, Column] = {}
        self._first_headers = set(sample.columns)
        self._unsettled: set[str] = set()
        self._names: set[str] = set()

    def meet(self, frame: pl.DataFrame) -> None:
        for header in frame.columns:
            if header != LINE and (header not in self.all or header in self._unsettled):
                self._unsettled.discard(header)
                self.all[header] = self._settle(frame[header])
        for roles, limit in (("feature",), limits.FEATURES), (("field", "hidden"), limits.FIELDS):
            if len(self.having(*roles)) > limit:
                raise BadFile(f"There are more {roles[0]}s than the limit of {limit:,}.")

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.all.values() if column.role in roles]

    def roles(self) -> dict[str, str]:
        return {header: column.role for header, column in self.all.items()}

    def _settle(self, values: pl.Series) -> Column:
        header = values.name
        sample = cells.text(values.drop_nulls().head(200)).drop_nulls()
        examples = sample.unique(maintain_order=True).head(3).str.slice(0, 80).str.replace_all("\0", "")
        column = Column(header, self._named_role(header), examples=examples.to_list())
        name = header.removeprefix(FEATURES).removeprefix(FIELDS)
        if column.role in ("left_text", "right_text"):
            pairs = headers.side_pairs([name for name, role in self._roles.items() if role.endswith("_text")])
            stem = next((stem for left, right, stem in pairs if header in (left, right)), "")
            column.name, column.type = self._known.spelling(stem or "text"), _text_type(stem, sample)
        elif column.role in ("", "field", "hidden", "feature"):
            known = self._known.get(name)
            numeric = column.role == "feature" or (
                known.type == "number" if known else _is_numeric(name, values)
            )
            if numeric is None or (sample.is_empty() and not column.role):
                self._unsettled.add(header)
                return Column(header, column.role if column.role == "feature" else "ignore")
            column.role = column.role or _role_by_content(name, numeric)
            is_number = numeric and not (column.role == "hidden" and _ID.search(name))
            column.name, column.type = self._name(name), "number" if is_number else _text_type(name, sample)
            column.packed = (
                column.role == "feature" and self.kind == "candidates" and (not known or known.packed)
            )
        return column

    def _named_role(self, header: str) -> str:
        """The role that a header gives, or nothing where that depends on the cells."""
        role = self._roles.get(header) or headers.mapped_roles([header], self._mapping).get(header)
        if not role and header not in self._first_headers and not header.startswith((FEATURES, FIELDS)):
            role = self._format_roles.get(header) or self._late_role(header)
        if role:
            return role
        if self.kind not in ("documents", "candidates"):
            return "ignore"
        if header.startswith(FEATURES):
            return "feature"
        is_label = self.kind == "candidates" and not header.startswith(FIELDS) and _LABEL.search(key(header))
        return "ignore" if is_label or _ROW_NUMBER.match(key(header)) else ""

    def _late_role(self, header: str) -> str | None:
        """JSON rows may leave out a member, such as the grade, for thousands of lines."""
        roles = headers.ROLES_OF_KIND[self.kind]
        role = next((role for role in roles if key(header) in NAMES[role] and not self.having(role)), None)
        if role is None and (
            twin := next((c for c in self.all.values() if key(c.header) == key(header)), None)
        ):
            raise BadFile(f'Some rows spell this name "{twin.header}". Spell it one way.', column=header)
        return role

    def _name(self, name: str) -> str:
        if not 0 < len(name) <= limits.NAME_CHARACTERS:
            raise BadFile(f"A name must have 1 to {limits.NAME_CHARACTERS} characters.", column=name)
        spelled = self._known.spelling(name)
        if _fold(name) in self._names:
            raise BadFile("Two columns have this name, but for case and spacing. Rename one.", column=name)
        self._names.add(_fold(name))
        return spelled


def _is_numeric(name: str, values: pl.Series) -> bool | None:
    return key(name) not in CONTENT_NAMES and cells.is_numeric(values)


def _role_by_content(name: str, numeric: bool) -> str:
    if _ID.search(name):
        return "hidden"
    if numeric and key(name) != "fold":
        return "feature"
    return "hidden" if key(name) in _NEVER_SHOWN else "field"


def _text_type(name: str, sample: pl.Series) -> str:
    if sample.is_empty():
        return "text"
    if sample.str.contains(r"^https?://\S+$").all():
        named = re.search("image|img|thumb|poster|photo|picture", name.lower())
        return "image" if named or 2 * sample.str.contains(_IMAGE).sum() > len(sample) else "link"
    return "markdown" if 10 * sample.str.contains(_MARKDOWN).sum() > len(sample) else "text"
