"""Setting up an engine and trying it: the one way in for the command, the API and the page."""

import re
from collections.abc import Mapping
from typing import Any, TypedDict

from django.db import IntegrityError, transaction
from rest_framework import serializers

from connectors.engines.connection import Connection, read_setup, searcher_of
from connectors.engines.opensearch import OpenSearch
from connectors.engines.proposing import propose
from connectors.engines.solr import Solr
from connectors.models import Engine
from formats import limits
from projects.edits import intended_changes
from projects.errors import Refusal
from projects.models import Project

MOST_TOP = 1000
MOST_FEATURES = 200
TRIED_RESULTS = 10
NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]*\Z"
_NAME_RULE = {"invalid": "Use letters, digits, - and _."}


class FeaturesField(serializers.DictField):
    """An object for callers, and a list of pairs in the row."""

    def to_internal_value(self, data: Any) -> Any:
        features = super().to_internal_value(data)
        if len(features) > MOST_FEATURES:
            raise serializers.ValidationError(f"There may be up to {MOST_FEATURES}.")
        if wrong := [name for name in features if not re.match(NAME, name) or len(name) > 80]:
            raise serializers.ValidationError(
                f"“{wrong[0][:80]}”: a name has up to 80 letters, digits, - and _."
            )
        return [list(pair) for pair in features.items()]

    def to_representation(self, value: Any) -> Any:
        return dict(value)


class EngineSerializer(serializers.Serializer):
    """What is left out of a new engine, or is null, is proposed from the index's own fields."""

    name = serializers.RegexField(NAME, max_length=40, error_messages=_NAME_RULE)
    server = serializers.CharField(
        required=False, max_length=100, help_text="One that the admin allows. By default, the engine's name."
    )
    index = serializers.RegexField(
        r"^[^\s_./\\?#%][^\s/\\?#%]*\Z",
        required=False,
        allow_blank=True,
        max_length=255,
        error_messages={"invalid": "That is not the name of an index or a collection."},
    )
    search = serializers.CharField(
        required=False, allow_null=True, max_length=100_000, help_text="With {{query}} for the query's text."
    )
    results = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="For a search API: as in data.items."
    )
    id_field = serializers.CharField(required=False, allow_null=True, max_length=200)
    shown_fields = serializers.ListField(
        child=serializers.CharField(max_length=limits.NAME_CHARACTERS),
        required=False,
        allow_null=True,
        max_length=limits.FIELDS,
    )
    features = FeaturesField(
        child=serializers.JSONField(),
        required=False,
        allow_null=True,
        help_text="Queries by name, each scored by the engine. {{search}} is the search's own score.",
    )
    top = serializers.IntegerField(
        required=False, min_value=1, max_value=MOST_TOP, help_text="How many results of each query."
    )
    every_hours = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=24 * 366, help_text="Between snapshots."
    )


class TriedResult(TypedDict):
    doc_id: str
    score: float | None
    fields: dict[str, Any]
    features: dict[str, float]


class Trial(TypedDict):
    query: str
    results: list[TriedResult]


def find_engine(project: Project, name: str) -> Engine:
    if engine := project.engines.filter(name=name).first():
        return engine
    known = ", ".join(project.engines.order_by("name").values_list("name", flat=True))
    hint = (
        f"Its engines are: {known}." if known else "Connect one under Data, Engines, or by `tiebreak engine`."
    )
    raise Refusal(f"This project has no engine “{name[:40]}”. {hint}", code="not_found", status=404)


def add_engine(project: Project, name: str, **values: Any) -> Engine:
    """Asking again for the same gives the same."""
    values.setdefault("server", name)
    if not (engine := project.engines.filter(name=name).first()):
        to_propose = dict.fromkeys(("search", "id_field", "shown_fields", "features"))
        engine = drafted(Engine(project=project, name=name), to_propose | values)
        try:
            with transaction.atomic():
                engine.save()
            return engine
        except IntegrityError:
            engine = find_engine(project, name)
    if any(value is not None and getattr(engine, key) != value for key, value in values.items()):
        raise Refusal(f"This project has an engine “{name}” already.", code="exists", status=409)
    return engine


def change_engine(
    engine: Engine, values: Mapping[str, Any], expected: Mapping[str, Any] | None = None
) -> None:
    if values.get("name", engine.name) != engine.name:
        raise Refusal("An engine keeps its name, by which its snapshots and models know it.")
    current = {name: getattr(engine, name) for name in values}
    changes = intended_changes(values, expected or {}, current)
    drafted(engine, changes)
    moved = changes.keys() & {"server", "index"}
    if moved and isinstance(searcher := searcher_of(engine, hurried=True), OpenSearch | Solr):
        searcher.survey()  # A mistyped index must not take the place of one that works.
    engine.save(update_fields=list(changes))


def drafted(engine: Engine, values: Mapping[str, Any]) -> Engine:
    """Sets the values, proposes those that are None, and refuses a set-up that cannot work. Saves nothing."""
    lacking = [name for name, value in values.items() if value is None and name != "every_hours"]
    for name, value in values.items():
        if name not in lacking:
            setattr(engine, name, value)
    searcher = searcher_of(engine, hurried=True)
    if lacking:
        proposal = propose(searcher, lacking)
        for name in lacking:
            setattr(engine, name, getattr(proposal, name))
    read_setup(searcher)
    return engine


def try_search(engine: Engine, text: str) -> Trial:
    """The first results, with all their fields. Nothing is stored."""
    searcher = searcher_of(engine, hurried=True)
    connection = Connection(searcher, read_setup(searcher))
    results = connection.results(text)[:TRIED_RESULTS]
    documents = connection.documents(results, None)
    return Trial(
        query=text,
        results=[
            TriedResult(
                doc_id=one.doc_id,
                score=one.score,
                fields=documents.get(one.doc_id, {}),
                features=one.features,
            )
            for one in results
        ],
    )
