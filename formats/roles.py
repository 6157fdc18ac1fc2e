"""The kind of a table, and the roles that its headers give. `doubts` refuses what is not clear."""

import re
from pathlib import PurePosixPath

import polars as pl

from . import clicks, headers
from .answers import look_like_choices
from .headers import CONTENT_NAMES, LABEL, NAMES, OF_JUDGING, OUTCOMES, POSITIONS, ROW_NUMBER, WEAK_NAMES, key
from .mapping import REPEATABLE_ROLES, Mapping
from .objects import FEATURES, FIELDS
from .records import Table
from .survey import Survey

QUERY_ROLES = ("query_id", "query", "context", "group", "tags", "split")
_DETAILS = ("annotator", "annotator_kind", "given_at", "seconds", "comment", "reason")
_ROLES_OF_KIND = {
    "queries": QUERY_ROLES,
    "documents": ("doc_id", "system"),
    "candidates": (*QUERY_ROLES, "doc_id", "rank", "system", "grade", "annotator", "annotator_kind"),
    "grades": (*QUERY_ROLES, "doc_id", "rank", "system", "grade", *_DETAILS),
    "preferences": (*QUERY_ROLES, "choice", "probability", "steps", *_DETAILS),
    "clicks": (),
}
_ID_STEM = re.compile(r"(doc|document|item|product|candidate|passage)?(id|no)?")
_TEXT_STEMS = CONTENT_NAMES | {"image", "summary", "output", "completion", "result", "option", "reply"}


class Roles:
    """`of` has the roles by header, and `said` the headers whose role the user or the format gave."""

    def __init__(self, table: Table, survey: Survey, mapping: Mapping) -> None:
        self.table, self.survey = table, survey
        mapped = headers.mapped(survey.headers, mapping.columns)
        replaced = set(mapped.values()) - REPEATABLE_ROLES
        given = {name: role for name, role in table.roles.items() if role not in replaced} | mapped
        self.of = {name: role for name, role in given.items() if name in survey.dtypes}
        self._plain = [name for name in survey.headers if not name.startswith((FEATURES, FIELDS))]
        self.said = set(self.of) | set(headers.mapped(survey.headers, mapping.keep))
        self.winner = mapping.winner
        # The columns that say which query a row has. Where the id is empty, the text does.
        self.query = [name for role in ("query_id", "query") if (name := self.column(role))]
        self.kind = table.kind or mapping.kind or self._kind(bool(self.query or mapping.query))
        if self.kind == "preferences":
            self._take_sides()
        elif self.kind == "clicks":
            self.of |= clicks.roles_by_name(survey.headers, self.of)
        self._take_by_name()
        self._take_unnamed_answer(mapping)

    def free(self) -> list[str]:
        return [name for name in self._plain if name not in self.of]

    def having(self, *roles: str) -> list[str]:
        return [name for name, role in self.of.items() if role in roles]

    def column(self, role: str) -> str | None:
        """The column that has a role, or would get it."""
        named = headers.claimants(self.free(), role)
        named.sort(key=lambda name: (key(name) in WEAK_NAMES, not self.survey.is_filled(name)))
        return next(iter(self.having(role) + named), None)

    def _named(self, *keys: str) -> list[str]:
        return [name for name in self.free() if key(name) in keys]

    def _kind(self, has_query: bool) -> str:
        if not self.table.roles and clicks.matches(self.survey.headers, self.of):
            return "clicks"
        document = self.column("doc_id")
        has_id = bool(document and (document in self.said or key(document) not in WEAK_NAMES))
        content = [key(name) for name in self._named(*CONTENT_NAMES - {"description"})]
        if self._holds_pairs(has_id, has_own_content=bool(content or (document and not has_query))):
            return "preferences"
        is_query_text = content == ["text"] and not self.column("query")
        if not has_query:
            is_named_so = re.search("quer|topic", PurePosixPath(self.table.name).name.lower())
            return "queries" if is_named_so and is_query_text and not has_id else "documents"
        if self.having("field", "feature") or len(self._plain) < len(self.survey.headers):
            return "candidates"
        answers = [*self.having("choice", "annotator_answers"), *self.table.answer_columns]
        if answers or self.column("grade"):
            used = {*map(self.column, _ROLES_OF_KIND["grades"]), *answers, *self._named("choice")}
            return (
                "grades"
                if document and set(self.free()) <= used.union(self._of_the_grade())
                else "candidates"
            )
        has_both_ids = document and (ids := self.column("query_id")) and self.survey.is_filled(ids)
        if has_id or has_both_ids or self.column("rank") or (content and not is_query_text) or not self.query:
            return "candidates"
        others = [name for name in self.free()[:20] if name != document]
        return "candidates" if any(self.survey.varies(name, self.query) for name in others) else "queries"

    def _holds_pairs(self, has_id: bool, has_own_content: bool) -> bool:
        answered = self.column("choice") or self.column("probability") or self.having("annotator_answers")
        if self.having("left", "left_text") or (answered and len(self._named("left", "right")) == 2):
            return True
        return bool(self._sides(POSITIONS + OUTCOMES) and not has_id and (answered or not has_own_content))

    def _take_by_name(self) -> None:
        roles = list(_ROLES_OF_KIND[self.kind])
        if self.kind == "preferences" and self._named("docid"):
            roles += ["doc_id", "grade"]
        if self.kind == "candidates" and self.column("annotator") and self.column("grade"):
            roles += _DETAILS
        if self.having("annotator_answers") or (self.winner and self.kind == "preferences"):
            roles = [role for role in roles if role not in ("grade", "choice")]
        for role in roles:
            if (name := self.column(role)) and not self._is_the_documents(name, role):
                self.of[name] = role
        extras = {"queries": {"id": "query_id", "text": "query"}, "grades": {"choice": "choice"}}
        for wanted, role in extras.get(self.kind, {}).items():
            if (found := self._named(wanted)[:1]) and not any(map(self.survey.is_filled, self.having(role))):
                self.of |= dict.fromkeys(self.having(role), "ignore") | dict.fromkeys(found, role)
        if self.kind == "candidates":
            graded = self.having("grade", "annotator_answers")
            self.of |= dict.fromkeys(self._of_the_grade() if graded else self._named("id"), "ignore")

    def _is_the_documents(self, name: str, role: str) -> bool:
        """`tags`, `group` and `context` are the document's if they vary within a query."""
        may_be = self.kind == "candidates" and role == key(name) and role in ("tags", "group", "context")
        return may_be and name not in self.said and self.survey.varies(name, self.query)

    def _of_the_grade(self) -> list[str]:
        """A row's own id, and whatever differs between two grades of one candidate."""
        named = [name for name in self.free() if ROW_NUMBER.match(key(name))] + self._named("id", *OF_JUDGING)
        if not (self.query and (document := self.column("doc_id"))):
            return named
        others = set(self.free()) - set(self._named(*CONTENT_NAMES))
        return named + [name for name in others if self.survey.varies(name, [*self.query, document])]

    def _take_unnamed_answer(self, mapping: Mapping) -> None:
        """A format may say where its answers are, and not whether they are choices or grades."""
        found = list(filter(self.survey.is_filled, set(self.table.answer_columns) & set(self.free())))
        if len(found) > 1:
            found = [name for name in found if look_like_choices(self.survey.sample[name], mapping.values)]
        if len(found) == 1 and not self.having("choice", "grade", "probability", "annotator_answers"):
            self.of[found[0]] = "choice" if self.kind == "preferences" else "grade"

    def _sides(self, marks: list[tuple[str, str]]) -> list[headers.SidePair]:
        pairs = headers.side_pairs(self.free(), marks)
        return [pair for pair in pairs if _ID_STEM.fullmatch(pair.stem) or pair.stem in _TEXT_STEMS]

    def side_roles(self, marks: list[tuple[str, str]]) -> dict[str, str]:
        """The roles of the columns that come in pairs. Scores and the like that do are ignored."""
        roles: dict[str, str] = {}
        sides = self._sides(marks)
        has_ids = self.having("left") or any(pair.stem.endswith(("id", "no")) for pair in sides)
        for pair in headers.side_pairs(self.free(), marks):
            if pair not in sides and marks is POSITIONS and LABEL.search(key(pair.left)):
                continue
            if pair not in sides and pair.stem in NAMES["system"]:
                left, right = "left_system", "right_system"
            elif pair not in sides:
                left = right = "ignore"
            elif pair.stem.endswith(("id", "no")) or not (has_ids or self._is_text(pair, marks)):
                left, right = ("ignore",) * 2 if self.having("left") else ("left", "right")
            else:
                left, right = "left_text", "right_text"
            roles |= {pair.left: left, pair.right: right}
        return roles

    def _is_text(self, pair: headers.SidePair, marks: list[tuple[str, str]]) -> bool:
        """A bare `left` is an id unless it is too long for one. A bare `winner` must look like one."""
        cells = pl.concat([self.survey.sample[pair.left], self.survey.sample[pair.right]])
        if marks is POSITIONS:
            return pair.stem in _TEXT_STEMS or bool((cells.str.len_chars() > 255).any())
        # A chosen answer may be one word.
        pattern = r"^[!-~]*[\d_-][!-~]*$" if key(pair.left) == "chosen" else r"^[!-~]+$"
        is_id = cells.str.contains(pattern).all() and not self._named("prompt")
        return pair.stem in _TEXT_STEMS or not is_id

    def _take_sides(self) -> None:
        has_positions = self.having("left", "left_text") or self._sides(POSITIONS)
        if self._sides(OUTCOMES) and not (has_positions and self.column("choice")):
            self.of |= self.side_roles(OUTCOMES)
        else:
            self.of |= self.side_roles(POSITIONS[:1] if self.table.hides_its_sides else POSITIONS)
        outcomes = headers.side_pairs(self.having("left", "left_text", "right", "right_text"), OUTCOMES)
        if outcomes and not self.winner:
            self.winner = self.of[outcomes[0].left].removesuffix("_text")
