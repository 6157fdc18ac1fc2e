"""A model, and the place in its engine where it is installed or is to be."""

from dataclasses import dataclass
from typing import Any

from rest_framework import serializers

from connectors.engines.connection import Connection, searcher_of
from connectors.engines.setup import NAME, find_engine
from projects.errors import Refusal
from projects.models import Project
from training.features.engine_search import SOLR
from training.models import ModelVersion
from training.runs.versions import find_model, load_recipe, versions_of
from training.serving.exports import default_name, require_exportable
from training.serving.served import ServedModel, load_model


class TargetChoices(serializers.Serializer):
    name = serializers.RegexField(
        NAME,
        required=False,
        allow_blank=True,
        max_length=100,
        error_messages={"invalid": "Use letters, digits, - and _."},
        help_text="What the engine calls the model. By default, PROJECT-model-NUMBER.",
    )
    plugin = serializers.BooleanField(
        default=False,
        help_text="Use the LTR plugin of OpenSearch or Elasticsearch, and not a search template.",
    )


@dataclass(frozen=True)
class Target:
    model: ServedModel
    name: str
    # The export format: "solr", "search-template", or for the plugins "opensearch".
    format: str
    # With the search and the features that the model was trained on, whatever has been edited since.
    connection: Connection

    def params(self) -> dict[str, Any]:
        """What `target_of` needs to find it again."""
        return {"number": self.model.version.number, "name": self.name, "plugin": self.format == "opensearch"}


def target_of(project: Project, number: int | None, name: str = "", plugin: bool = False) -> Target:
    """Without a number, the newest model that was trained on an engine's features."""
    model = load_model(_newest_for_engine(project) if number is None else find_model(project, number))
    trained = model.recipe.engine
    if trained is None:
        raise _needs_training(f"{model.version.name} was not trained on an engine's own features.", project)
    format = SOLR if trained.kind == SOLR else "opensearch" if plugin else "search-template"
    require_exportable(model, "query" if plugin and format != SOLR else format)
    require_exportable(model, format)
    engine = find_engine(project, trained.engine)
    engine.top = trained.top
    searcher = searcher_of(engine)
    if searcher.client.server.kind != trained.kind:
        raise _needs_training(
            f"{model.version.name} is for {trained.kind}, and “{engine.name}” is not.", project
        )
    return Target(model, name or default_name(model.version), format, Connection(searcher, trained))


def models_for_engines(project: Project, most: int = 20) -> list[ModelVersion]:
    """Newest first."""
    return [one for one in versions_of(project).filter(for_export=True)[:most] if load_recipe(one).engine]


def _newest_for_engine(project: Project) -> ModelVersion:
    if versions := models_for_engines(project):
        return versions[0]
    raise _needs_training("No model has been trained on an engine's own features.", project)


def _needs_training(cause: str, project: Project) -> Refusal:
    remedy = f"Take a snapshot with features, and then: tiebreak train {project.slug} --for-export"
    return Refusal(f"{cause} {remedy}", code="not_exportable", status=409)
