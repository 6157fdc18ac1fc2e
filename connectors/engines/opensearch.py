"""OpenSearch and Elasticsearch, which are asked in the same way.

Features are named queries in a filter that lets everything through. The engine scores each for the hits
that it returns, so one request gives the search's own order and the features, with no plugin.
"""

from collections.abc import Sequence
from typing import Any

import orjson

from connectors.client import ServerFailure, error_text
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

_SAMPLE = 200
_NUMBER_TYPES = {"long", "integer", "short", "byte", "double", "float", "half_float", "scaled_float"}
_READ_OPERATORS = {"query_string", "simple_query_string"}
_READ_CODE = {"script", "wildcard", "regexp", "wrapper"}
# Parts of a request that have no say in the order.
_NOT_NEEDED = {"from", "aggs", "aggregations", "highlight", "suggest", "fields", "stored_fields", "explain"}
_KEPT_OF_REPLY = "filter_path=timed_out,_shards,_clusters," + ",".join(
    f"hits.hits.{part}" for part in ("_id", "_score", "_source", "matched_queries")
)


class OpenSearch(Searcher):
    def read_search(self) -> dict[str, Any]:
        check_placeholders(self.engine.search, "The search")
        try:
            body = orjson.loads(self.engine.search)
        except orjson.JSONDecodeError as error:
            raise Refusal(f'The search must be JSON, with "{QUERY}" in quotes: {error}.') from None
        if not isinstance(body, dict) or not isinstance(body.get("query"), dict):
            raise Refusal('The search must be a whole request body: {"query": {...}}.')
        return _as_text_only(body)

    def read_feature(self, name: str, definition: Any) -> Any:
        if not isinstance(definition, dict) or len(definition) != 1:
            raise Refusal(
                f'The feature “{name}” must be one query, such as {{"match": {{"title": "{QUERY}"}}}}.'
            )
        return _as_text_only(definition)

    def search(self, search: dict[str, Any], text: str, features: FeatureQueries) -> list[Found]:
        body = {key: value for key, value in search.items() if key not in _NOT_NEEDED}
        return self._found(with_query(body, text) | {"size": self.engine.top}, with_query(features, text))

    def search_by_template(self, name: str, params: dict[str, Any]) -> list[Found]:
        hits = self._hits("_search/template", {"id": name, "params": params | {"size": self.engine.top}})
        return [Found(self._id_of(hit), hit.get("_score"), {}) for hit in hits]

    def survey(self) -> IndexSurvey:
        fields = self.client.request("GET", f"{self.path}/_field_caps?fields=*").get("fields", {})
        nested = tuple(f"{name}." for name, types in fields.items() if "nested" in types)
        usable = {
            name: set(types)
            for name, types in fields.items()
            if not name.startswith(("_", *nested)) and all(one["searchable"] for one in types.values())
        }
        drawn = {"function_score": {"random_score": {"seed": 0, "field": "_seq_no"}}}
        hits = self._hits("_search", {"query": drawn, "size": _SAMPLE})
        return IndexSurvey(
            "_id",
            [name for name, types in usable.items() if types <= {"text", "match_only_text"}],
            [name for name, types in usable.items() if types <= _NUMBER_TYPES],
            [flattened(hit.get("_source", {})) for hit in hits],
        )

    def _look_up(self, text: str, features: FeatureQueries, doc_ids: Sequence[str]) -> list[Found]:
        return self._found(self._by_ids(doc_ids), with_query(features, text))

    def _fetch(self, doc_ids: Sequence[str], fields: Sequence[str] | None) -> dict[str, Document]:
        source = True if fields is None else [*fields, *self._id_source()]
        hits = self._hits("_search", self._by_ids(doc_ids) | {"_source": source})
        return {self._id_of(hit): flattened(hit.get("_source", {})) for hit in hits}

    def _by_ids(self, doc_ids: Sequence[str]) -> dict[str, Any]:
        body = {"query": {"terms": {self.engine.id_field: doc_ids}}, "size": len(doc_ids)}
        # Several documents may share an id of the team's own, as the variants of a product do.
        return body | ({"collapse": {"field": self.engine.id_field}} if self._id_source() else {})

    def _found(self, body: dict[str, Any], features: FeatureQueries) -> list[Found]:
        labels = {name: f"~{number}" for number, name in enumerate(features)}
        body |= {"_source": self._id_source() or False, "track_total_hits": False}
        if features:
            named = [{"bool": {"must": query, "_name": labels[name]}} for name, query in features.items()]
            body["post_filter"] = {
                "bool": {"filter": body.get("post_filter", {"match_all": {}}), "should": named}
            }
        found = []
        for hit in self._hits("_search", body, "&include_named_queries_score=true" if features else ""):
            scores = hit.get("matched_queries", {})
            values = {name: scores.get(label, 0.0) for name, label in labels.items()}
            found.append(Found(self._id_of(hit), hit.get("_score"), values))
        return found

    def _id_source(self) -> list[str]:
        return [] if self.engine.id_field == "_id" else [self.engine.id_field]

    def _id_of(self, hit: dict[str, Any]) -> str:
        return self.id_in(hit.get("_source", {})) if self._id_source() else hit["_id"]

    def _hits(self, endpoint: str, body: dict[str, Any], options: str = "") -> list[dict[str, Any]]:
        path = f"{self.path}/{endpoint}?{_KEPT_OF_REPLY}{options}"
        return self.client.request("POST", path, body, read=self._whole_hits)

    def _whole_hits(self, reply: Any) -> list[dict[str, Any]]:
        if not isinstance(reply, dict) or "_shards" not in reply:
            raise ServerFailure(f"“{self.engine.server}” did not answer as {self.client.server.kind} does.")
        shards, clusters = reply["_shards"], reply.get("_clusters", {})
        if reply.get("timed_out"):
            raise self.partial_answer("it ran out of time.")
        if shards["failed"] or shards["successful"] < shards["total"]:
            cause = error_text(shards.get("failures", ""))
            raise self.partial_answer(f"{shards['successful']} of {shards['total']} shards. {cause}".strip())
        if clusters.get("successful", 0) < clusters.get("total", 0):
            raise self.partial_answer("a remote cluster was left out.")
        if not shards["total"]:
            raise ServerFailure(f"No index matches “{self.engine.index}”.")
        return reply.get("hits", {}).get("hits", [])


def _as_text_only(value: Any, inside: tuple[str, ...] = ()) -> Any:
    """Marks where the query's text must be escaped, and refuses it where that could not help."""
    if isinstance(value, list):
        return [_as_text_only(item, inside) for item in value]
    if isinstance(value, dict):
        if any(QUERY in key for key in value):
            raise Refusal(f"{QUERY} may be a value, but not the name of a field.")
        return {key: _as_text_only(item, (*inside, key)) for key, item in value.items()}
    if not isinstance(value, str) or QUERY not in value:
        return value
    # A field may bear one of these names too, as in {"match": {"script": ...}}.
    clauses = {key for before, key in zip(("", *inside), inside, strict=False) if "match" not in before}
    if (code := _READ_CODE & clauses) and "params" not in inside:
        raise Refusal(
            f"In `{code.pop()}` a user's text would be read as code. Put {QUERY} in a `match`, a "
            "`query_string`, or a script's `params`."
        )
    return value.replace(QUERY, ESCAPED_QUERY) if _READ_OPERATORS & clauses else value
