"""The kind of a table and the roles of its well-known columns, from its headers and first rows."""

import re
from pathlib import PurePosixPath

import polars as pl

from . import cells, headers
from .answers import look_like_choices
from .headers import CONTENT_NAMES, find, key
from .mapping import REPEATABLE_ROLES, Mapping
from .objects import FEATURES, FIELDS
from .problems import BadFile, quote
from .records import LINE, Table

_BEIR_QRELS = {"queryid", "corpusid", "score"}
_ID_STEMS = re.compile(r"^(doc|document|item|product|candidate|passage)?(id|no)?$")


def decide(table: Table, sample: pl.DataFrame, mapping: Mapping) -> tuple[str, dict[str, str]]:
    """The kind, and the roles by header. Columns left without a role depend on what they hold."""
    names = [name for name in sample.columns if name != LINE]
    mapped = headers.mapped_roles(names, mapping)
    overridden = set(mapped.values()) - REPEATABLE_ROLES
    roles = {name: role for name, role in table.roles.items() if name in names and role not in overridden}
    roles |= mapped
    names = [name for name in names if not name.startswith((FEATURES, FIELDS)) or name in roles]
    if {key(name) for name in names} == _BEIR_QRELS and "grade" not in roles.values():
        roles.setdefault(next(name for name in names if key(name) == "score"), "grade")
    layout = _Layout(table, sample, names, roles)
    kind = table.kind or mapping.kind or layout.kind()
    layout.take(*headers.ROLES_OF_KIND[kind])
    if kind == "queries":
        layout.take_named(query_id="id", query="text")
    elif kind == "grades":
        layout.take_named(choice="choice")
    elif kind == "preferences":
        layout.take_sides()
        layout.take("doc_id", "grade", only_if="docid" in map(key, names))
        layout.take_unnamed_choice(mapping)
    elif kind == "candidates":
        layout.take(*headers.ANSWER_DETAILS, only_if=layout.has("annotator") and layout.has("grade"))
        layout.release_document_details(mapped)
    if kind in ("grades", "candidates") and table.format == "label-studio" and not layout.has("grade"):
        roles["choice"] = mapped.get("choice", "grade")
    return kind, roles


def split_in_name(table: Table, columns: list[str]) -> str | None:
    """BEIR keeps its splits in qrels/train.tsv and qrels/test.tsv."""
    stem = PurePosixPath(table.name).name.partition(".")[0]
    return stem if stem in ("train", "test") and set(map(key, columns)) == _BEIR_QRELS else None


def check_complete(table: Table, kind: str, roles: dict[str, str]) -> None:
    """Refuse a table that lacks what its kind needs, saying what to map."""
    given = list(roles.values())
    for role in set(given) - REPEATABLE_ROLES:
        if given.count(role) > 1:
            raise BadFile(f"Only one column can be mapped to {role}.")
    needs_of_kind: dict[str, list[tuple[str, ...]]] = {
        "queries": [("query_id", "query")],
        "documents": [("doc_id",)],
        "candidates": [("query_id", "query"), ("doc_id", "field", "hidden", "feature", "rank", "grade")],
        "grades": [("query_id", "query"), ("doc_id",), ("grade", "choice")],
        "preferences": [("query_id", "query"), ("left", "left_text"), ("right", "right_text")],
    }
    needs = needs_of_kind[kind]
    if kind == "preferences" and not is_chosen_and_rejected(roles):
        needs.append(("choice", "probability"))
    if table.format == "label-studio" and kind == "preferences" and not {"left", "left_text"} & set(given):
        pairs = headers.side_pairs(list(roles))
        guess = (f"{a}={_side_role('left', stem)}, {b}={_side_role('right', stem)}" for a, b, stem in pairs)
        raise BadFile(
            "A Label Studio export does not say which fields were on the left. Map the columns as your "
            f"template showed them, such as: {', '.join(guess) or 'text1=left_text, text2=right_text'}."
        )
    for options in needs:
        if not set(options) & set(given):
            found = ", ".join(quote(name) for name in list(roles)[:12])
            raise BadFile(
                f"This looks like a table of {kind}, but no column is its {' or '.join(options[:2])}. "
                f"Its columns are {found}. Rename or map them."
            )


def is_chosen_and_rejected(roles: dict[str, str]) -> bool:
    return any("chosen" in key(name) and role in ("left", "left_text") for name, role in roles.items())


def _side_role(side: str, stem: str) -> str:
    return side if stem and _ID_STEMS.match(stem) else f"{side}_text"


class _Layout:
    def __init__(self, table: Table, sample: pl.DataFrame, names: list[str], roles: dict[str, str]) -> None:
        self.table, self.sample, self.names, self.roles = table, sample, names, roles

    def free(self) -> list[str]:
        return [name for name in self.names if name not in self.roles]

    def has(self, role: str) -> bool:
        return role in self.roles.values()

    def column(self, role: str) -> str | None:
        """The column that has a role, or would get it."""
        return next((name for name, has in self.roles.items() if has == role), None) or find(
            self.free(), role
        )

    def take(self, *roles: str, only_if: bool = True) -> None:
        for role in roles if only_if else ():
            if role in ("left", "right") and self.table.format == "label-studio":
                continue
            if name := self.column(role):
                self.roles[name] = role

    def take_named(self, **keys: str) -> None:
        for role, wanted in keys.items():
            if not self.has(role) and (name := next((n for n in self.free() if key(n) == wanted), None)):
                self.roles[name] = role

    def take_sides(self) -> None:
        for left, right, stem in headers.side_pairs(self.free()):
            certain = self.table.format != "label-studio" or "left" in key(left)
            if certain and left not in self.roles and right not in self.roles and self._is_side(left, stem):
                self.roles[left], self.roles[right] = _side_role("left", stem), _side_role("right", stem)
        # With no ids, `left` and `right` hold the texts themselves.
        sides = [
            name for name, role in self.roles.items() if role in ("left", "right") and "id" not in key(name)
        ]
        if not self.has("left_text") and any(self._is_prose(name) for name in sides):
            self.roles.update({name: f"{self.roles[name]}_text" for name in sides})

    def _is_side(self, name: str, stem: str) -> bool:
        return stem in CONTENT_NAMES | {"", "image"} or (bool(_ID_STEMS.match(stem)) and not self.has("left"))

    def _is_prose(self, name: str) -> bool:
        return bool((cells.text(self.sample[name]).str.len_chars() > 255).any())

    def take_unnamed_choice(self, mapping: Mapping) -> None:
        if not (self.has("choice") or self.has("probability")):
            found = [name for name in self.free() if look_like_choices(self.sample[name], mapping.values)]
            if len(found) == 1:
                self.roles[found[0]] = "choice"

    def release_document_details(self, mapped: dict[str, str]) -> None:
        """`tags`, `group` and `context` are the document's if they vary within a query."""
        query = self.column("query_id") or self.column("query")
        for name, role in list(self.roles.items()):
            doubtful = name not in mapped and key(name) == role and role in ("tags", "group", "context")
            if query and doubtful and self._varies(name, [query]):
                del self.roles[name]

    def _varies(self, name: str, within: list[str]) -> bool:
        rows = pl.DataFrame([cells.text(self.sample[n]).alias(str(i)) for i, n in enumerate([name, *within])])
        rows = rows.drop_nulls("0")
        return rows.n_unique() > rows.drop("0").n_unique()

    def kind(self) -> str:
        keys = {key(name) for name in self.free()}
        query = self.column("query_id") or self.column("query")
        pairs = [stem for _, _, stem in headers.side_pairs(self.names)]
        answered = self.column("choice") and not self.column("doc_id")
        if (
            (
                self.column("left")
                and self.column("right")
                and (self.column("choice") or not self.column("doc_id"))
            )
            or (self.column("left") and self.column("probability"))
            or self.has("left_text")
            or {"chosen", "rejected"} <= keys
            or (answered and any(stem in CONTENT_NAMES or _ID_STEMS.match(stem) for stem in pairs))
        ):
            return "preferences"
        if not query:
            is_named_so = re.search("quer|topic", PurePosixPath(self.table.name).name.lower())
            return (
                "queries" if is_named_so and {"id", "text"} <= keys and "title" not in keys else "documents"
            )
        document = self.column("doc_id")
        if (
            document
            and key(document) == "id"
            and not self.column("query_id")
            and not self._describes_candidates()
        ):
            return "queries"
        if not document:
            only_text = keys & CONTENT_NAMES == {"text"} and not self.column("query")
            if only_text and not self._varies(next(n for n in self.free() if key(n) == "text"), [query]):
                return "queries"
            return "candidates" if self._describes_candidates() or self._repeats(query) else "queries"
        return "grades" if self._holds_only_grades(query, document) else "candidates"

    def _repeats(self, query: str) -> bool:
        return any(self._varies(name, [query]) for name in self.free()[:20] if name != query)

    def _describes_candidates(self) -> bool:
        content = {key(name) for name in self.free()} & (CONTENT_NAMES - {"description"})
        explicit = any(name.startswith((FEATURES, FIELDS)) for name in self.sample.columns)
        mapped = {"field", "feature"} & set(self.roles.values())
        return bool(content or explicit or mapped or self.column("grade") or self.column("rank"))

    def _holds_only_grades(self, query: str, document: str) -> bool:
        """Other columns describe candidates, unless they differ between two grades of one candidate."""
        if not (self.column("grade") or self.has("choice")) or {"field", "feature"} & set(
            self.roles.values()
        ):
            return False
        if any(name.startswith((FEATURES, FIELDS)) for name in self.sample.columns):
            return False
        known = {"choice", *map(self.column, headers.ROLES_OF_KIND["grades"])}
        others = [name for name in self.free() if name not in known and not name.startswith("Unnamed: ")]
        return all(self._varies(name, [query, document]) for name in others)
