"""The clues to a table's kind and roles that its headers and first rows give."""

import re
from pathlib import PurePosixPath

import polars as pl

from . import cells, headers
from .answers import look_like_choices
from .headers import CONTENT_NAMES, find, key
from .mapping import Mapping
from .objects import FEATURES, FIELDS
from .records import Table

_OF_GRADING = {"confidence", "timespent", "timetaken", "worktime", "worktimeinseconds", "leadtime"}
_ID_STEMS = re.compile(r"^(doc|document|item|product|candidate|passage)?(id|no)?$")


def side_role(side: str, stem: str) -> str:
    return side if stem and _ID_STEMS.match(stem) else f"{side}_text"


class Layout:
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
                self.roles[left], self.roles[right] = side_role("left", stem), side_role("right", stem)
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

    def _holds_preferences(self) -> bool:
        keys = {key(name) for name in self.names}
        if self.has("left") or self.has("left_text") or {"chosen", "rejected"} <= keys:
            return True
        # A plain `id` may be the row's own.
        if (document := self.column("doc_id")) and key(document) != "id":
            return {"left", "right"} <= keys and bool({"choice", "probability"} & keys)
        stems = [stem for _, _, stem in headers.side_pairs(self.names)]
        has_texts = any(stem in CONTENT_NAMES or _ID_STEMS.match(stem) for stem in stems)
        has_sides = self.column("left") and self.column("right")
        answered = self.column("choice") or self.column("probability")
        return bool((has_sides and not document) or (answered and (has_sides or has_texts)))

    def ignore_details_of_grades(self) -> None:
        """What differs between two grades of one candidate describes the grade, and is no feature."""
        query, document = self.column("query_id") or self.column("query"), self.column("doc_id")
        if query and document and self.has("grade"):
            repeats = self.sample.select(query, document).is_duplicated().any()
            for name in self.free():
                varies = repeats and key(name) not in CONTENT_NAMES and self._varies(name, [query, document])
                if varies or key(name) in _OF_GRADING:
                    self.roles[name] = "ignore"

    def kind(self) -> str:
        if self._holds_preferences():
            return "preferences"
        keys = {key(name) for name in self.free()}
        query = self.column("query_id") or self.column("query")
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
        return all(key(name) in _OF_GRADING or self._varies(name, [query, document]) for name in others)
