"""An engine's set-up, read and ready to search with."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from connectors.client import Client
from connectors.engines.opensearch import OpenSearch
from connectors.engines.search_api import SearchApi
from connectors.engines.searcher import Document, FeatureQueries, Found, Searcher, check_placeholders
from connectors.engines.solr import Solr
from connectors.models import Engine
from connectors.servers import ENGINE_KINDS, allowed_server
from projects.errors import Refusal
from training.features.engine_search import FIRST_STAGE, QUERY, EngineSearch

_SEARCHERS: dict[str, type[OpenSearch | Solr | SearchApi]] = {
    "opensearch": OpenSearch,
    "elasticsearch": OpenSearch,
    "solr": Solr,
    "http": SearchApi,
}
# Someone is waiting, and a web server's thread with them.
_PAGE_SECONDS = 15


def searcher_of(engine: Engine, *, hurried: bool = False) -> Searcher:
    server = allowed_server(engine.project, engine.server, ENGINE_KINDS)
    if server.kind != "http" and not engine.index:
        raise Refusal(f"Name the {'collection' if server.kind == 'solr' else 'index'} to search.")
    client = Client(server, attempts=1, timeout=_PAGE_SECONDS) if hurried else Client(server)
    return _SEARCHERS[server.kind](engine, client)


def read_setup(searcher: Searcher) -> EngineSearch:
    engine = searcher.engine
    if QUERY not in engine.search:
        raise Refusal(f"The search needs {QUERY} where the query's text goes.")
    if "\\u0000" in engine.search + json.dumps(engine.features):
        raise Refusal("The search and the features may not hold the character U+0000.")
    search, features = searcher.read_search(), {}
    for name, definition in engine.features:
        if definition == FIRST_STAGE and not isinstance(searcher, SearchApi):
            features[name] = definition
        else:
            check_placeholders(json.dumps(definition), f"The feature “{name}”")
            features[name] = searcher.read_feature(name, definition)
    return EngineSearch(engine.name, searcher.client.server.kind, search, engine.top, features)


@dataclass(frozen=True)
class Connection:
    searcher: Searcher
    setup: EngineSearch

    @cached_property
    def _features(self) -> FeatureQueries:
        return self.setup.feature_queries()

    def results(self, text: str) -> list[Found]:
        """In their order, each document once."""
        first: dict[str, Found] = {}
        for found in self.searcher.search(self.setup.search, text, self._features):
            first.setdefault(found.doc_id, found)
        return list(first.values())

    def others(self, text: str, doc_ids: Collection[str], results: list[Found]) -> list[Found]:
        """The features of those documents that are not among the results."""
        missing = sorted(set(doc_ids) - {found.doc_id for found in results}) if self._features else []
        return self.searcher.features_of(text, self._features, missing)

    def documents(self, results: list[Found], fields: list[str] | None) -> dict[str, Document]:
        """With those fields, or with all."""
        whole: dict[str, Any] = {found.doc_id: found.document for found in results}
        lacking = [doc_id for doc_id, document in whole.items() if document is None]
        whole |= self.searcher.documents(lacking, fields)
        return {
            doc_id: document
            if fields is None
            else {name: document[name] for name in fields if name in document}
            for doc_id, document in whole.items()
            if document is not None
        }
