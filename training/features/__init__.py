"""Features for training and serving, computed by the same code from the same frozen statistics."""

from training.features.matrix import FeatureMatrix, build_features, compute_features
from training.features.recipe import Recipe

__all__ = ["FeatureMatrix", "Recipe", "build_features", "compute_features"]
