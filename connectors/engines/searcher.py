"""What every kind of engine can be asked. Each kind has a subclass, in a module of its name."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from connectors.client import Client, ServerFailure
from connectors.models import Engine
from projects.db.bulk import chunks
from projects.errors import Refusal
from training.features.engine_search import QUERY

IDS_A_REQUEST = 500

# By name, queries in the engine's language.
FeatureQueries = dict[str, Any]
Document = dict[str, Any]


class Found(NamedTuple):
    doc_id: str
    score: float | None
    features: dict[str, float]
    # Where a search cannot be asked for ids alone.
    document: Document | None = None


@dataclass(frozen=True)
class IndexSurvey:
    id_field: str
    text_fields: list[str]
    number_fields: list[str]
    sample: list[Document]


class Searcher(ABC):
    """Safe to share between threads. A method gives a whole answer, or raises `ServerFailure`."""

    def __init__(self, engine: Engine, client: Client) -> None:
        self.engine, self.client = engine, client
        self.path = "/" + quote(engine.index, safe="*,:")

    @abstractmethod
    def read_search(self) -> dict[str, Any]:
        """The engineer's text as an `EngineSearch.search`, refused where a query could be more than text."""

    @abstractmethod
    def search(self, search: dict[str, Any], text: str, features: FeatureQueries) -> list[Found]:
        """The top results in their order."""

    def read_feature(self, name: str, definition: Any) -> Any:
        raise Refusal("Only OpenSearch, Elasticsearch and Solr compute features.")

    def features_of(self, text: str, features: FeatureQueries, doc_ids: Sequence[str]) -> list[Found]:
        """For those of these documents that the index has, whether or not the search finds them."""
        parts = chunks(list(doc_ids), IDS_A_REQUEST)
        return [found for part in parts for found in self._look_up(text, features, part)]

    def documents(self, doc_ids: Sequence[str], fields: Sequence[str] | None) -> dict[str, Document]:
        """With those fields, or with all."""
        parts = chunks(list(doc_ids), IDS_A_REQUEST)
        return {doc_id: one for part in parts for doc_id, one in self._fetch(part, fields).items()}

    def _look_up(self, text: str, features: FeatureQueries, doc_ids: Sequence[str]) -> list[Found]:
        return []

    def _fetch(self, doc_ids: Sequence[str], fields: Sequence[str] | None) -> dict[str, Document]:
        return {}

    def id_in(self, document: Document) -> str:
        value = value_at(document, self.engine.id_field)
        if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
            has = ", ".join(list(flattened(document))[:20])
            raise ServerFailure(f"A result has no id in “{self.engine.id_field}”. Its fields are: {has}.")
        return str(value)

    def partial_answer(self, cause: str) -> ServerFailure:
        return ServerFailure(
            f"“{self.engine.server}” gave only a part of its answer: {cause}", transient=True
        )


def check_placeholders(text: str, what: str) -> None:
    if unknown := [found for found in re.findall(r"\{\{[^\"{}]*\}\}", text) if found != QUERY]:
        raise Refusal(f"{what} has {unknown[0][:50]}, and the only placeholder is {QUERY}.")


def value_at(value: Any, path: str) -> Any:
    """`a.b` is the key of that name, or else `b` inside `a`. None where there is neither."""
    if not path:
        return value
    if not isinstance(value, dict):
        return None
    first, _, rest = path.partition(".")
    return value[path] if path in value else value_at(value.get(first), rest)


def flattened(document: Document, prefix: str = "") -> Document:
    """By dotted name, each value as a field can hold it: text, a number, or a list of texts."""
    fields: Document = {}
    for key, value in document.items():
        name = prefix + key
        if isinstance(value, dict):
            fields |= flattened(value, f"{name}.")
        elif isinstance(value, list):
            for item in value:
                for inner, part in flattened({name: item}).items():
                    fields.setdefault(inner, []).extend(part if isinstance(part, list) else [str(part)])
        elif value is not None:
            fields[name] = str(value).lower() if isinstance(value, bool) else value
    return fields
