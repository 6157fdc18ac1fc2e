"""A search in an engine, and the features that the engine computes beside it.

Searches and features are JSON values in the engine's own language, with placeholders in their strings.
"""

import re
from dataclasses import dataclass
from typing import Any

QUERY = "{{query}}"
# Stands where the engine reads operators in the text, as Solr and `query_string` do.
ESCAPED_QUERY = "{{escaped_query}}"
# The whole definition of a feature that is the search's own score.
FIRST_STAGE = "{{search}}"
SOLR = "solr"

_PARSER_OPTIONS = (
    *("df", "q.op", "sow", "qf", "qs", "mm", "tie", "uf", "stopwords"),
    *("pf", "pf2", "pf3", "ps", "ps2", "ps3", "bq", "bf", "boost"),
)
_OPERATORS = re.compile(r'[\\+\-=&|!(){}\[\]^"~*?:/]|\b(?=(?:AND|OR|NOT)\b)')


@dataclass(frozen=True)
class EngineSearch:
    """`search` is a request body or, for Solr, a list of values for each parameter."""

    engine: str
    kind: str
    search: dict[str, Any]
    top: int
    features: dict[str, Any]

    def feature_queries(self) -> dict[str, Any]:
        return {
            name: self._first_stage() if definition == FIRST_STAGE else definition
            for name, definition in self.features.items()
        }

    def _first_stage(self) -> Any:
        return (
            _one_solr_query(self.search) if self.kind == SOLR else _without_inner_hits(self.search["query"])
        )


def escaped(text: str) -> str:
    """With no operator of Lucene's syntax left. Elasticsearch has no escape for < and >."""
    return _OPERATORS.sub(lambda found: "\\" + found[0], re.sub("[<>]", " ", text))


def with_query(template: Any, text: str) -> Any:
    return filled(template, {QUERY: text, ESCAPED_QUERY: escaped(text)})


def filled(template: Any, values: dict[str, str]) -> Any:
    """Each string is read once, so a placeholder in a user's text stays text."""
    if isinstance(template, dict):
        return {key: filled(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return [filled(value, values) for value in template]
    if isinstance(template, str) and "{{" in template:
        return re.sub(r"\{\{\w+\}\}", lambda found: values.get(found[0], found[0]), template)
    return template


def placeholders_in(template: Any) -> list[str]:
    return [placeholder for placeholder in (QUERY, ESCAPED_QUERY) if placeholder in str(template)]


def _without_inner_hits(query: Any) -> Any:
    """A request may not name the same inner hits twice."""
    if isinstance(query, dict):
        return {key: _without_inner_hits(value) for key, value in query.items() if key != "inner_hits"}
    return [_without_inner_hits(value) for value in query] if isinstance(query, list) else query


def _one_solr_query(search: dict[str, list[str]]) -> str:
    """`q` with its parser's options written into it, since a stored feature cannot see the request's.

    An option that holds the query's text is left out: in quotes, the text would no longer be escaped.
    """

    def quoted(value: str) -> str:
        return "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"

    def looked_up(reference: re.Match[str]) -> str:
        value = search.get(reference[1], [""])[0]
        return quoted("" if placeholders_in(value) else value)

    head, text = search.get("defType", ["lucene"])[0], search["q"][0]
    if local := re.fullmatch(r"\{!([^}]*)\}(.*)", text, re.DOTALL):
        head, text = local.groups()
    if reference := re.search(r"\bv=\$([\w.]+)", head):
        head, text = head.replace(reference[0], ""), search.get(reference[1], [""])[0]
    options = [
        f"{name}={quoted(value)}"
        for name in _PARSER_OPTIONS
        for value in search.get(name, [])
        if not placeholders_in(value) and not re.search(rf"\b{name}=", head)
    ]
    head = re.sub(r"(?<==)\$([\w.]+)", looked_up, head)
    return "{!" + " ".join([head.strip(), *options]) + "}" + text
