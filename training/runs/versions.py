"""Finding a project's models, and loading them."""

from functools import lru_cache

import orjson
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from projects.errors import Refusal
from projects.models import Project
from rankmath import Ranker
from training.features import Recipe
from training.models import ModelVersion, Promotion


def versions_of(project: Project) -> QuerySet[ModelVersion]:
    """Newest first, without the bulky record of how each was fitted."""
    return ModelVersion.objects.filter(project=project).defer("details").order_by("-number")


def promoted_model(project: Project) -> ModelVersion | None:
    newest = Promotion.objects.filter(project=project).order_by("-pk").values("model")[:1]
    return versions_of(project).filter(pk__in=newest).first()


def find_model(project: Project, number: int | None = None) -> ModelVersion:
    """The model of that number, or with none the promoted one."""
    if number is not None:
        if version := versions_of(project).filter(number=number).first():
            return version
        raise Refusal(f"There is no model {number} in this project.", code="not_found", status=404)
    if version := promoted_model(project):
        return version
    if newest := versions_of(project).first():
        message = f"No model is promoted. The page of model {newest.number} says why: promote it, or name it."
        raise Refusal(message, code="no_model", status=409)
    raise Refusal("This project has no model yet. Train one first.", code="no_model", status=409)


def load_ranker(version: ModelVersion) -> Ranker:
    return _read_ranker(str(version.file.name))


def load_recipe(version: ModelVersion) -> Recipe:
    """How the model's features are computed."""
    return _read_recipe(str(version.pair_set.feature_state.name))


@lru_cache(maxsize=8)
def _read_recipe(name: str) -> Recipe:
    with default_storage.open(name) as file:
        return Recipe.from_dict(orjson.loads(file.read()))


@lru_cache(maxsize=16)
def _read_ranker(name: str) -> Ranker:
    """A model's file has a unique name and never changes, so it is read once."""
    with default_storage.open(name) as file:
        return Ranker.from_json(file.read())
