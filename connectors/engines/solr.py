"""Solr. Features are function queries in the field list, so logging them writes nothing to the engine."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode

from connectors.client import ServerFailure
from connectors.engines.searcher import (
    Document,
    FeatureQueries,
    Found,
    IndexSurvey,
    Searcher,
    check_placeholders,
    flattened,
)
from projects.errors import Refusal
from training.features.engine_search import ESCAPED_QUERY, QUERY, with_query

Parameters = dict[str, Any]

_SAMPLE = 200
# The first lead to other handlers or hosts, and the last two change what is searched behind our back.
_REFUSED = re.compile(r"qt|shards|stream\..*|json(\.(?!nl).*)?|group")
_NOT_NEEDED = {"start", "rows", "fl", "wt", "indent", "omitHeader", "debug", "debugQuery", "json.nl"}
_READ_AS_CODE = {"bf", "boost", "sort", "qf", "pf", "pf2", "pf3", "df", "mm", "defType"}
# Inside local parameters, or in a function.
_NOT_TEXT = re.compile(r"\{![^}]*\{\{query|\{!(func|frange|xmlparser)\b.*\{\{query", re.DOTALL)
_ID_SEPARATOR = "\x1f"


class Solr(Searcher):
    def read_search(self) -> Parameters:
        """A URL's query string, or one `name=value` on each line."""
        check_placeholders(self.engine.search, "The search")
        lines = [line.strip() for line in self.engine.search.splitlines() if line.strip()]
        pairs = [line.partition("=")[::2] for line in lines]
        parameters: Parameters = {}
        for name, value in parse_qsl(lines[0].lstrip("?")) if len(lines) == 1 else pairs:
            name = name.strip()
            if _REFUSED.fullmatch(name) or QUERY in name:
                raise Refusal(f"The search may not have the parameter `{name[:50]}`.")
            if name not in _NOT_NEEDED:
                parameters.setdefault(name, []).append(_as_text_only(value.strip(), name))
        if "q" not in parameters:
            raise Refusal(
                f"The search must be Solr's parameters, such as q={QUERY}&defType=edismax&qf=title."
            )
        return parameters

    def read_feature(self, name: str, definition: Any) -> Any:
        if not isinstance(definition, str) or not definition.strip():
            raise Refusal(f'The feature “{name}” must be one query, such as "{{!lucene df=title}}{QUERY}".')
        return _as_text_only(definition, "q")

    def search(self, search: Parameters, text: str, features: FeatureQueries) -> list[Found]:
        listed = {"rows": self.engine.top, "fl": f"{self.engine.id_field},score"}
        scores = {
            self.id_in(one): one.get("score") for one in self._select(with_query(search, text) | listed)
        }
        if not features:
            return [Found(doc_id, score, {}) for doc_id, score in scores.items()]
        # In a request of their own, where they inherit none of the search's options, as when a model serves.
        logged = {one.doc_id: one.features for one in self.features_of(text, features, list(scores))}
        if logged.keys() != scores.keys():
            raise self.partial_answer(f"it found results that it cannot look up by “{self.engine.id_field}”.")
        return [Found(doc_id, score, logged[doc_id]) for doc_id, score in scores.items()]

    def survey(self) -> IndexSurvey:
        id_field = self.client.request("GET", f"{self.path}/schema/uniquekey").get("uniqueKey", "id")
        fields = self.client.request("GET", f"{self.path}/admin/luke?numTerms=0").get("fields", {})
        sample = self._select({"q": "*:*", "defType": "lucene", "rows": _SAMPLE, "fl": "*"})
        # Luke's flags: I is indexed, T is tokenised, and M has several values.
        flags = {name: one.get("schema", "") for name, one in fields.items() if not name.startswith("_")}
        numbers = {name for one in sample for name, value in one.items() if type(value) in (int, float)}
        return IndexSurvey(
            id_field,
            [name for name, own in flags.items() if own.startswith("IT") and name not in numbers],
            sorted(name for name in numbers if not name.startswith("_")),
            [_fields_of(document) for document in sample],
        )

    def is_cloud(self) -> bool:
        reply = self.client.request("GET", f"{self.path}/select?q=*:*&rows=0&omitHeader=false&wt=json")
        return "zkConnected" in reply.get("responseHeader", {})

    def _look_up(self, text: str, features: FeatureQueries, doc_ids: Sequence[str]) -> list[Found]:
        labels = {name: f"tiebreak_{number}" for number, name in enumerate(features)}
        queries = {labels[name]: with_query(query, text) for name, query in features.items()}
        listed = [self.engine.id_field, *(f"{label}:query(${label})" for label in queries)]
        return [
            Found(self.id_in(one), None, {name: one.get(label, 0.0) for name, label in labels.items()})
            for one in self._select(self._by_ids(doc_ids) | queries | {"fl": ",".join(listed)})
        ]

    def _fetch(self, doc_ids: Sequence[str], fields: Sequence[str] | None) -> dict[str, Document]:
        wanted = ["*"] if fields is None else [self.engine.id_field, *fields]
        documents = self._select(self._by_ids(doc_ids) | {"fl": wanted})
        return {self.id_in(document): _fields_of(document) for document in documents}

    def _by_ids(self, doc_ids: Sequence[str]) -> Parameters:
        return {
            "q": "*:*",
            "defType": "lucene",
            "fq": "{!terms f=$tiebreak_id separator=$tiebreak_separator cache=false v=$tiebreak_ids}",
            "tiebreak_id": self.engine.id_field,
            "tiebreak_separator": _ID_SEPARATOR,
            "tiebreak_ids": _ID_SEPARATOR.join(doc_ids),
            "rows": len(doc_ids),
        }

    def _select(self, parameters: Parameters) -> list[Document]:
        reply_form = {"wt": "json", "indent": "false", "omitHeader": "false", "echoParams": "none"}
        return self.client.request(
            "POST",
            f"{self.path}/select",
            urlencode(parameters | reply_form, doseq=True).encode(),
            content_type="application/x-www-form-urlencoded; charset=UTF-8",
            read=self._whole_documents,
        )

    def _whole_documents(self, reply: Any) -> list[Document]:
        header = reply.get("responseHeader", {}) if isinstance(reply, dict) else {}
        if header.get("partialResults"):
            raise self.partial_answer("it ran out of time, or a shard failed.")
        if not header or "response" not in reply:
            raise ServerFailure(f"“{self.engine.server}” did not answer as solr does.")
        return reply["response"]["docs"]


def _fields_of(document: Document) -> Document:
    """Solr's default text type makes a list of every value."""
    single = {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in document.items()
        if not name.startswith("_")
    }
    return flattened(single)


def _as_text_only(value: str, parameter: str) -> str:
    if QUERY in value and (parameter in _READ_AS_CODE or _NOT_TEXT.search(value)):
        raise Refusal(
            f"In `{value[:100]}` a user's text would be read as code. Put {QUERY} after the closing brace, "
            "or in a parameter of its own, and refer to that with v=$NAME."
        )
    return value.replace(QUERY, ESCAPED_QUERY)
