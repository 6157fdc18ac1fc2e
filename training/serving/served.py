"""A model with all that it needs to score candidates."""

from dataclasses import dataclass

from rankmath import Ranker
from training.features import Recipe
from training.models import ModelVersion
from training.runs.versions import load_ranker, load_recipe


@dataclass(frozen=True)
class ServedModel:
    version: ModelVersion
    ranker: Ranker
    recipe: Recipe


def load_model(version: ModelVersion) -> ServedModel:
    return ServedModel(version, load_ranker(version), load_recipe(version))
