"""What each column of a table is taken for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from . import cells, headers, limits, top_rows
from .headers import CONTENT_NAMES, ID, KNOWN_NAMES, LABEL, NAMES, OUTCOMES, POSITIONS, ROW_NUMBER, key
from .mapping import Mapping
from .objects import FEATURES, FIELDS
from .problems import BadFile, Remedy, quote
from .records import LINE
from .roles import Roles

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
        self.kind, self._roles, self._known = roles.kind, roles, known
        late = {name: role for name, role in roles.table.roles.items() if name not in roles.survey.dtypes}
        self._said = late | mapping.columns | roles.of
        self.all: dict[str, Column] = {}
        self._unsettled: set[str] = set()
        for header in roles.survey.headers:
            self._settle(roles.survey.sample[header], roles.survey.dtypes[header])

    def meet(self, frame: pl.DataFrame) -> None:
        """Settles the columns that first have a value after the survey."""
        settled = {LINE, *self.all} - self._unsettled
        for header in (new := [name for name in frame.columns if name not in settled]):
            self._check_late(header, frame[LINE][0])
            self._settle(cells.text(frame[header].drop_nulls().head(1000)), {frame[header].dtype})
        if new:
            self.check()

    def _check_late(self, header: str, line: int) -> None:
        if header in self.all or header in self._said or header.startswith((FEATURES, FIELDS)):
            return
        if key(header) in KNOWN_NAMES - CONTENT_NAMES or LABEL.search(key(header)):
            remedy = Remedy("Say what it is", {"columns": {header: "ROLE"}}, template=True)
            cause = "This column first appears here, too late to be matched by its name."
            raise BadFile(cause, line=line, column=header, remedies=[remedy])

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
                    raise BadFile(cause, column=column.header)

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.all.values() if column.role in roles]

    def _settle(self, values: pl.Series, dtypes: set[pl.DataType]) -> None:
        header, sample = values.name, values.drop_nulls().head(1000)
        examples = sample.unique(maintain_order=True).head(3).str.slice(0, 80).str.replace_all("\0", "")
        self.all[header] = column = Column(header, self._given_role(header), examples=examples.to_list())
        self._unsettled.discard(header)
        if column.role not in ("", "field", "hidden", "feature", "left_text", "right_text"):
            return
        name = self._name_of(column)
        known = self._known.get(name)
        is_text = key(name) in CONTENT_NAMES or any(dtype.is_nested() for dtype in dtypes)
        numeric = known.type == "number" if known else not is_text and cells.is_numeric(sample)
        if not column.role and (numeric is None or sample.is_empty()):
            self._unsettled.add(header)
            column.role = "ignore"
            return
        column.role = column.role or self._role_by_content(header, name, bool(numeric))
        may_be_number = column.role == "field" or (column.role == "hidden" and not ID.search(name))
        is_number = column.role == "feature" or (numeric and may_be_number)
        column.name = self._known.spelling(name)
        column.type = "number" if is_number else _text_type(name, sample)
        column.packed = column.role == "feature" and self.kind == "candidates" and (not known or known.packed)

    def _name_of(self, column: Column) -> str:
        if column.role.endswith("_text"):
            pairs = headers.side_pairs(self._roles.having("left_text", "right_text"), POSITIONS + OUTCOMES)
            return next((pair.stem for pair in pairs if column.header in pair[:2]), "") or "text"
        if top_rows.NUMBERED.fullmatch(column.header) and self._roles.having(column.role) == [column.header]:
            return "score" if column.role == "feature" else "text"
        return column.header.removeprefix(FEATURES).removeprefix(FIELDS) or column.header

    def _given_role(self, header: str) -> str:
        """The role that a header gives, or nothing where that depends on the cells."""
        if header in self._said or self.kind not in ("documents", "candidates"):
            return self._said.get(header, "ignore")
        if header.startswith((FEATURES, FIELDS)):
            return "feature" if header.startswith(FEATURES) else ""
        # A label must never become a feature, nor be shown.
        is_label = self.kind == "candidates" and LABEL.search(key(header))
        is_of_no_use = self._roles.table.ignores_the_rest or header in self._roles.said
        return "ignore" if is_label or is_of_no_use or ROW_NUMBER.match(key(header)) else ""

    def _role_by_content(self, header: str, name: str, numeric: bool) -> str:
        if ID.search(name) or key(name) in ("fold", "model", "system", "run", "variant"):
            return "hidden"
        if numeric:
            return "feature"
        return "hidden" if _NEVER_SHOWN.fullmatch(key(name)) or self._names_the_system(header) else "field"

    def _names_the_system(self, header: str) -> bool:
        """Whether each system has one value here. A product's `model` has too, but only one document."""
        survey, system = self._roles.survey, self._roles.having("system")
        if not system or header not in survey.dtypes or key(header) == "title":
            return False
        rows = survey.repeats(system).select(*system, header).drop_nulls().unique()
        is_one_to_one = 1 < len(rows) == rows[header].n_unique() == rows[system[0]].n_unique()
        return is_one_to_one and all(survey.varies(name, system) for name in self._roles.having("doc_id"))


def _text_type(name: str, sample: pl.Series) -> str:
    if sample.is_empty():
        return "text"
    if sample.str.contains(r"^https?://\S+$").all():
        named = re.search("image|img|thumb|poster|photo|picture", name.lower())
        return "image" if named or 2 * sample.str.contains(_IMAGE).sum() > len(sample) else "link"
    return "markdown" if 10 * sample.str.contains(_MARKDOWN).sum() > len(sample) else "text"
