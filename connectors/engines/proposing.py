"""A first search, fields to show and features, from what an index holds."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from annotations.models import Query
from connectors.engines.opensearch import OpenSearch
from connectors.engines.searcher import IndexSurvey, Searcher
from connectors.engines.solr import Solr
from projects.errors import Refusal
from projects.models import Project
from training.features.batch import TITLE_NAMES
from training.features.engine_search import FIRST_STAGE, QUERY

# Of each: text fields and numeric fields. Every feature costs time in each search.
MOST_FIELDS = 8
# A number whose values lean further than this to one side is better taken as its logarithm.
_HEAVY_SKEW = 1.0
_IDENTIFIER = re.compile(r"(^|[_.])(id|uuid|sku)$", re.IGNORECASE)


@dataclass(frozen=True)
class Proposal:
    search: str
    id_field: str
    shown_fields: list[str]
    features: list[list[Any]]


def propose(searcher: Searcher, wanted: Collection[str]) -> Proposal:
    if not isinstance(searcher, OpenSearch | Solr):
        shown = _text_in_results(searcher) if "shown_fields" in wanted else []
        return Proposal(f"?q={QUERY}", "id", shown, [])
    survey = searcher.survey()
    texts = _text_fields(survey)
    if not texts and "search" in wanted:
        raise Refusal(f"“{searcher.engine.index}” has no text field to search. Write the search yourself.")
    writer = _SolrQueries if isinstance(searcher, Solr) else _OpenSearchQueries
    features: dict[str, Any] = {"first_stage": FIRST_STAGE}
    for field in texts:
        features |= {f"{measure}_{field}": query for measure, query in writer.of_field(field).items()}
    if len(texts) > 1:
        features |= {f"{measure}_all_text": query for measure, query in writer.of_all(texts).items()}
    features |= writer.of_title(texts[0]) if texts else {}
    for field, is_heavy in _number_fields(survey).items():
        features[f"{'log' if is_heavy else 'value'}_{field}"] = writer.of_number(field, is_heavy)
    boosted = [f"{field}^2" if field.lower() in TITLE_NAMES else field for field in texts]
    return Proposal(writer.search(boosted), survey.id_field, _fields_to_show(survey, texts), _named(features))


def _text_in_results(searcher: Searcher) -> list[str]:
    """Only a search can tell what a search API has. A number may be a score, and is not to be shown."""
    engine = searcher.engine
    engine.id_field = engine.id_field or "id"
    if not engine.search or not (text := example_query(engine.project)):
        return []
    documents = [found.document or {} for found in searcher.search(searcher.read_search(), text, {})]
    names = {name: None for one in documents for name, value in one.items() if isinstance(value, str | list)}
    return [name for name in names if name != engine.id_field and not _IDENTIFIER.search(name)][:MOST_FIELDS]


def example_query(project: Project) -> str:
    queries = Query.objects.visible(project).filter(retired=False).exclude(text="").order_by("pk")
    return queries.values_list("text", flat=True).first() or ""


def _fields_to_show(survey: IndexSurvey, texts: list[str]) -> list[str]:
    """Text, pictures and links, with the title first."""
    stored = dict.fromkeys(name for document in survey.sample for name in document)
    names = [name for name in stored if name in texts or _holds_urls(survey, name)]
    return sorted(names, key=lambda name: name.lower() not in TITLE_NAMES)


def _text_fields(survey: IndexSurvey) -> list[str]:
    """The title first, then those that most documents have."""
    names = [
        name for name in survey.text_fields if not _IDENTIFIER.search(name) and not _holds_urls(survey, name)
    ]
    filled = {name: sum(name in document for document in survey.sample) for name in names}
    return sorted(names, key=lambda name: (name.lower() not in TITLE_NAMES, -filled[name], name))[
        :MOST_FIELDS
    ]


def _holds_urls(survey: IndexSurvey, name: str) -> bool:
    values = [document[name] for document in survey.sample if document.get(name)]
    return bool(values) and all(str(value).startswith(("http://", "https://")) for value in values)


def _number_fields(survey: IndexSurvey) -> dict[str, bool]:
    """Those that vary, each with whether it has a heavy tail."""
    fields = {}
    for name in sorted(survey.number_fields):
        values = np.array(
            [one[name] for one in survey.sample if isinstance(one.get(name), int | float)], float
        )
        if len(values) and np.ptp(values) and not _IDENTIFIER.search(name):
            fields[name] = bool(np.mean(((values - values.mean()) / values.std()) ** 3) > _HEAVY_SKEW)
    return dict(list(fields.items())[:MOST_FIELDS])


def _named(features: dict[str, Any]) -> list[list[Any]]:
    """A field's name may hold what a feature's may not."""
    named: dict[str, Any] = {}
    for number, (name, query) in enumerate(features.items()):
        plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:70]
        named[f"{plain}{number}" if plain in named else plain] = query
    return [list(pair) for pair in named.items()]


class _OpenSearchQueries:
    @staticmethod
    def search(fields: list[str]) -> str:
        match = {"query": QUERY, "fields": fields, "type": "cross_fields", "tie_breaker": 0.3}
        return orjson.dumps({"query": {"multi_match": match}}, option=orjson.OPT_INDENT_2).decode()

    @staticmethod
    def of_field(field: str) -> dict[str, Any]:
        return {
            "bm25": {"match": {field: QUERY}},
            "phrase": {"match_phrase": {field: QUERY}},
            "all_terms": {"match": {field: {"query": QUERY, "operator": "and"}}},
        }

    @staticmethod
    def of_all(fields: list[str]) -> dict[str, Any]:
        match = {"query": QUERY, "fields": fields, "type": "cross_fields"}
        return {"bm25": {"multi_match": match}, "all_terms": {"multi_match": match | {"operator": "and"}}}

    @staticmethod
    def of_title(field: str) -> dict[str, Any]:
        match = {"query": QUERY, "fuzziness": "AUTO", "prefix_length": 2, "max_expansions": 10}
        two_terms = {"constant_score": {"filter": {"match": {field: match | {"minimum_should_match": 2}}}}}
        return {f"fuzzy_{field}": {"match": {field: match}}, f"two_terms_{field}": two_terms}

    @staticmethod
    def of_number(field: str, is_heavy: bool) -> Any:
        # Unlike `field_value_factor`, this cannot fail a search over a missing or negative value.
        value = "doc[params.field].size() == 0 ? 0 : Math.max(0, doc[params.field].value)"
        script = {"source": f"Math.log1p({value})" if is_heavy else value, "params": {"field": field}}
        return {"script_score": {"query": {"match_all": {}}, "script": script}}


class _SolrQueries:
    @staticmethod
    def search(fields: list[str]) -> str:
        return f"q={QUERY}\ndefType=edismax\nqf={' '.join(fields)}\ntie=0.3"

    @staticmethod
    def of_field(field: str) -> dict[str, Any]:
        return {
            "bm25": f"{{!lucene df={field} q.op=OR}}{QUERY}",
            "phrase": f'{{!lucene df={field}}}"{QUERY}"',
            "all_terms": f"{{!lucene df={field} q.op=AND}}{QUERY}",
        }

    @staticmethod
    def of_all(fields: list[str]) -> dict[str, Any]:
        return {"bm25": _dismax(fields, "1"), "all_terms": _dismax(fields, "100%")}

    @staticmethod
    def of_title(field: str) -> dict[str, Any]:
        """Nothing fuzzy, which Solr does only where the text itself has operators."""
        return {f"two_terms_{field}": _dismax([field], "2")}

    @staticmethod
    def of_number(field: str, is_heavy: bool) -> Any:
        value = f"max(field('{field}'),0)"
        return f"{{!func}}ln(sum(1,{value}))" if is_heavy else f"{{!func}}{value}"


def _dismax(fields: list[str], least_terms: str) -> str:
    # The empty options would otherwise be taken from the defaults of /select.
    return f"{{!dismax qf='{' '.join(fields)}' mm={least_terms} tie=0 pf='' bq='' bf=''}}{QUERY}"
