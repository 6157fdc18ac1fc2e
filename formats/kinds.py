"""The kind of a table and the roles of its well-known columns, from its headers and first rows."""

from pathlib import PurePosixPath

import polars as pl

from . import headers
from .headers import key
from .layout import Layout, side_role
from .mapping import REPEATABLE_ROLES, Mapping
from .objects import FEATURES, FIELDS
from .problems import BadFile, quote
from .records import LINE, Table

_BEIR_QRELS = {"queryid", "corpusid", "score"}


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
    layout = Layout(table, sample, names, roles)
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
        layout.ignore_details_of_grades()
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
        guess = (f"{a}={side_role('left', stem)}, {b}={side_role('right', stem)}" for a, b, stem in pairs)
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
