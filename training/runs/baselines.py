"""What a model has to beat: the best single feature and rank fusion, both chosen on training queries."""

from typing import TypedDict

import numpy as np

from rankmath.fitting.dataset import Dataset
from rankmath.metrics.fusion import FeatureMerit, best_features, reciprocal_rank_fusion
from training.features import Recipe

_SAMPLE_VALUES = 3_000_000
_FUSED_FEATURES = 3


class Baseline(TypedDict):
    name: str
    description: str
    # Feature names, each with 1 if higher is better and -1 if lower is.
    legs: dict[str, int]


def choose_baselines(data: Dataset, recipe: Recipe) -> list[Baseline]:
    teacher = next(iter(data.teachers().values()))
    sample = teacher.paired().sample(_SAMPLE_VALUES // len(recipe.names), seed=0)
    merits = best_features(sample.features, sample.grades, sample.offsets)
    retrieval = recipe.retrieval
    fused = [merit for merit in merits if retrieval[merit.column]]
    # These only restate another feature's order.
    merits = [merit for merit in merits if recipe.features[merit.column].kind not in ("log", "reciprocal")]
    fused = fused if len(fused) > 1 else merits[:_FUSED_FEATURES]

    def baseline(name: str, wording: str, chosen: list[FeatureMerit]) -> Baseline:
        legs = {recipe.names[merit.column]: merit.direction for merit in chosen}
        listed = ", ".join(f"“{leg}”" + (" (lowest first)" if sign < 0 else "") for leg, sign in legs.items())
        return Baseline(name=name, description=wording.format(listed), legs=legs)

    baselines = []
    if merits:
        baselines.append(baseline("Best single feature", "By {}, chosen on training queries.", merits[:1]))
    if len(fused) > 1:
        baselines.append(baseline("Reciprocal-rank fusion", "Of {}, with c = 60.", fused))
    return baselines


def score_baseline(
    baseline: Baseline, recipe: Recipe, features: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Scores for `features`, which are the `recipe`'s of whole queries."""
    columns = [recipe.column_of[name] for name in baseline["legs"]]
    legs = features[:, columns] * np.array(list(baseline["legs"].values()), np.float64)
    return legs[:, 0] if len(columns) == 1 else reciprocal_rank_fusion(legs, offsets)
