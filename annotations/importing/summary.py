"""An import's report in words, for the command and the pages."""

from itertools import groupby
from typing import Any

from annotations.models import Import
from formats.mapping import FORMAT_NAMES, ROLES

# What an import counts, in the singular and the plural.
CHANGES = {
    "queries": ("query", "queries"),
    "held_out_queries": ("query held out", "queries held out"),
    "candidates": ("candidate", "candidates"),
    "documents": ("document", "documents"),
    "judgments": ("judgment", "judgments"),
    "revived_answers": ("answer brought back", "answers brought back"),
    "searches": ("logged search", "logged searches"),
    "logged_rows": ("row of a click log", "rows of a click log"),
    "annotators": ("annotator", "annotators"),
    "features": ("feature", "features"),
    "fields": ("field", "fields"),
    "rankings": ("ranking", "rankings"),
    "candidates_with_features": ("candidate's features", "candidates' features"),
    "scores": ("place in a ranking", "places in rankings"),
    "named_systems": ("candidate's system", "candidates' systems"),
    "changed_queries": ("query's details", "queries' details"),
    "changed_documents": ("changed document", "changed documents"),
    "changed_after_judging": ("judged candidate changed", "judged candidates changed"),
}
# Each is worth a mention only where the other does not already account for it.
_IMPLIED_BY = {"candidates_with_features": "candidates", "scores": "rankings", "logged_rows": "searches"}


def changes(source: Import) -> list[tuple[int, str]]:
    counts = source.summary.get("counts", {})
    return [
        (counts[name], words[counts[name] != 1])
        for name, words in CHANGES.items()
        if counts.get(name) and not counts.get(_IMPLIED_BY.get(name))
    ]


def sentence(source: Import) -> str:
    return ", ".join(f"{count:,} {words}" for count, words in changes(source)) or "nothing new"


def heading(table: dict[str, Any]) -> str:
    if not table["kind"]:
        return "could not be read"
    rows = f", {table['rows']:,} {'row' if table['rows'] == 1 else 'rows'}" if table["rows"] else ""
    return f"{table['kind']}, from {FORMAT_NAMES[table['format']]}{rows}"


def meaning(column: dict[str, Any]) -> str:
    role = ROLES.get(column["role"], column["role"].replace("_", " "))
    return f"{role} ({column['type']})" if column["role"] == "field" and column["type"] != "text" else role


def table_lines(table: dict[str, Any]) -> list[str]:
    lines = [f"{table['name']}: {heading(table)}"]
    for role, columns in groupby(table["columns"], meaning):
        headers = [column["header"].removeprefix("features.") for column in columns]
        named = (
            ", ".join(headers)
            if len(headers) <= 12
            else f"{headers[0]} ... {headers[-1]} ({len(headers)} columns)"
        )
        lines.append(f"  {named}: {role}")
    if translated := [
        f"{value} = {taken}" for value, taken in table["values"].items() if taken and taken != value
    ]:
        lines.append(f"  Values: {', '.join(translated)}")
    return lines + [f"  {note}" for note in table["notes"]]
