"""What each column of a table is taken for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from . import cells, headers, limits, top_rows
from .headers import CONTENT_NAMES, ID, KNOWN_NAMES, LABEL, NAMES, ROW_NUMBER, key
from .mapping import Mapping
from .objects import FEATURES, FIELDS
from .problems import BadFile, Remedy, quote
from .records import LINE
from .roles import Roles
from .survey import GROUP

_NEVER_SHOWN = re.compile(
    f"({'|'.join(NAMES['system'])}|source|method|strategy|pipeline)(name|version|type)?|split|fold|rank"
)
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

    def count(self) -> int:
        return len(self._by_folded)

    def spelling(self, name: str) -> str:
        return known.name if (known := self.get(name)) else name

    def add(self, field: KnownField) -> None:
        self._by_folded.setdefault(_fold(field.name), field)


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.casefold())


class Columns:
    """A table's kind and columns. One that the survey found empty is settled when it first has a value."""

    def __init__(self, roles: Roles, mapping: Mapping, known: KnownFields) -> None:
        self.kind, self._roles, self._mapping, self._known = roles.kind, roles, mapping, known
        self.all: dict[str, Column] = {}
        self._unsettled: set[str] = set()
        for header in roles.survey.headers:
            self._settle(roles.survey.sample[header], roles.survey.dtypes[header])

    def meet(self, frame: pl.DataFrame) -> None:
        new = [
            name
            for name in frame.columns
            if name != LINE and (name not in self.all or name in self._unsettled)
        ]
        for header in new:
            if header not in self.all and not self._said_role(header) and _means_something(header):
                remedy = Remedy("Say what it is", {"columns": {header: "ROLE"}}, template=True)
                cause = "This column first appears here, too late to be matched by its name."
                raise BadFile(cause, line=frame[LINE][0], column=header, remedies=[remedy])
            self._settle(cells.text(frame[header].drop_nulls().head(1000)), {frame[header].dtype})
        if new:
            self.check()

    def check(self) -> None:
        for roles, limit in (("feature",), limits.FEATURES), (("field", "hidden"), limits.FIELDS):
            if len(self.having(*roles)) > limit:
                raise BadFile(f"There are more {roles[0]}s than the limit of {limit:,}.")
        for group in ("field", "hidden", "feature"), ("left_text",), ("right_text",):
            named: dict[str, Column] = {}
            for column in self.having(*group):
                if column.name and (twin := named.setdefault(_fold(column.name), column)) is not column:
                    remedies = [cells.ignoring(column.header), cells.ignoring(twin.header)]
                    cause = f"This and {quote(twin.header)} would both be named {quote(column.name)}."
                    raise BadFile(cause, column=column.header, remedies=remedies)
                if len(column.name) > limits.NAME_CHARACTERS:
                    cause = f"A name must have 1 to {limits.NAME_CHARACTERS} characters."
                    raise BadFile(cause, column=column.header, remedies=[cells.ignoring(column.header)])

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.all.values() if column.role in roles]

    def _settle(self, values: pl.Series, dtypes: set[pl.DataType]) -> None:
        header, sample = values.name, values.drop_nulls().head(1000)
        examples = sample.unique(maintain_order=True).head(3).str.slice(0, 80).str.replace_all("\0", "")
        column = Column(header, self._given_role(header), examples=examples.to_list())
        self.all[header] = column
        self._unsettled.discard(header)
        name = header.removeprefix(FEATURES).removeprefix(FIELDS) or header
        if column.role in ("left_text", "right_text"):
            pairs = headers.side_pairs(
                self._roles.having("left_text", "right_text"), headers.POSITIONS + headers.OUTCOMES
            )
            stem = next((stem for left, right, stem in pairs if header in (left, right)), "")
            column.name, column.type = self._known.spelling(stem or "text"), _text_type(stem, sample)
        elif column.role in ("", "field", "hidden", "feature"):
            if top_rows.NUMBERED.fullmatch(header) and self._roles.having(column.role) == [header]:
                name = "score" if column.role == "feature" else "text"
            known = self._known.get(name)
            is_text = key(name) in CONTENT_NAMES or any(dtype.is_nested() for dtype in dtypes)
            numeric = known.type == "number" if known else not is_text and cells.is_numeric(sample)
            if column.role != "feature" and (numeric is None or (sample.is_empty() and not column.role)):
                self._unsettled.add(header)
                column.role = "ignore"
                return
            numeric = column.role == "feature" or numeric
            column.role = column.role or self._role_by_content(header, name, bool(numeric))
            is_number = numeric and not (column.role == "hidden" and ID.search(name))
            column.name, column.type = (
                self._known.spelling(name),
                "number" if is_number else _text_type(name, sample),
            )
            column.packed = (
                column.role == "feature" and self.kind == "candidates" and (not known or known.packed)
            )

    def _said_role(self, header: str) -> str | None:
        if header in self._roles.survey.dtypes:
            return self._roles.of.get(header)
        return (self._roles.table.roles | headers.mapped([header], self._mapping.columns)).get(header)

    def _given_role(self, header: str) -> str:
        """The role that a header gives, or nothing where that depends on the cells."""
        role = self._said_role(header)
        if role or self.kind not in ("documents", "candidates"):
            return role or "ignore"
        if header.startswith((FEATURES, FIELDS)):
            return "feature" if header.startswith(FEATURES) else ""
        # A label must never become a feature, nor be shown.
        is_label = self.kind == "candidates" and LABEL.search(key(header))
        is_of_no_use = (
            self._roles.table.ignores_the_rest or header in self._roles.said or ROW_NUMBER.match(key(header))
        )
        return "ignore" if is_label or is_of_no_use else ""

    def _role_by_content(self, header: str, name: str, numeric: bool) -> str:
        if ID.search(name) or key(name) in ("fold", "model", "system", "run", "variant"):
            return "hidden"
        if numeric:
            return "feature"
        return "hidden" if _NEVER_SHOWN.fullmatch(key(name)) or self._names_the_system(header) else "field"

    def _names_the_system(self, header: str) -> bool:
        """Whether each system always has one value here, which would tell annotators who made what."""
        system, survey = self._roles.having("system"), self._roles.survey
        if not system or header not in survey.dtypes or survey.varies(header, system):
            return False
        rows = survey.repeats(system).drop_nulls([*system, header])
        is_a_product_model = (document := self._roles.having("doc_id")) and not survey.varies(
            document[0], system
        )
        return (
            1 < rows[GROUP].n_unique() == rows[header].n_unique()
            and not is_a_product_model
            and key(header) != "title"
        )


def _means_something(header: str) -> bool:
    return not header.startswith(FIELDS) and bool(
        key(header) in KNOWN_NAMES - CONTENT_NAMES or LABEL.search(key(header))
    )


def _text_type(name: str, sample: pl.Series) -> str:
    if sample.is_empty():
        return "text"
    if sample.str.contains(r"^https?://\S+$").all():
        named = re.search("image|img|thumb|poster|photo|picture", name.lower())
        return "image" if named or 2 * sample.str.contains(_IMAGE).sum() > len(sample) else "link"
    return "markdown" if 10 * sample.str.contains(_MARKDOWN).sum() > len(sample) else "text"
