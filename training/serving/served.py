"""A model with all that it needs to score candidates."""

from dataclasses import dataclass
from functools import lru_cache

from projects.db.prepared import run
from projects.models import Project
from rankmath import Ranker
from training.features import Recipe
from training.models import ModelVersion
from training.runs.versions import find_model, load_ranker, load_recipe

_FILE = "SELECT id, file FROM training_modelversion WHERE project_id = %s AND"
_NUMBERED = f"{_FILE} number = %s"
_PROMOTED = f"""{_FILE} id =
    (SELECT model_id FROM training_promotion WHERE project_id = %s ORDER BY id DESC LIMIT 1)"""


@dataclass(frozen=True)
class ServedModel:
    version: ModelVersion
    ranker: Ranker
    recipe: Recipe


def load_model(version: ModelVersion) -> ServedModel:
    return ServedModel(version, load_ranker(version), load_recipe(version))


def model_for_request(project: Project, number: int | None) -> ServedModel:
    """The model that `find_model` gives, by one plain statement: the ORM would take a third of a request."""
    rows = run(_NUMBERED, project.pk, number) if number else run(_PROMOTED, project.pk, project.pk)
    return _loaded(*rows[0]) if rows else load_model(find_model(project, number))


@lru_cache(maxsize=8)
def _loaded(pk: int, file: str) -> ServedModel:
    """A model never changes. Its key may be used again once it is deleted, but its file's name is not."""
    return load_model(ModelVersion.objects.defer("details").select_related("pair_set").get(pk=pk, file=file))
