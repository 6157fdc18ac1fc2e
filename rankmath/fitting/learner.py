"""What every way of fitting a scorer offers to cross-validation."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from rankmath.fitting.dataset import Dataset
from rankmath.fitting.losses import Loss
from rankmath.fitting.scorers import Scorer

MakeLoss = Callable[[Dataset], Loss]
# Hears the share of the work done so far, and may raise to stop it.
Progress = Callable[[float], None]
# The scores of held-out rows at each setting in turn.
Path = Iterator[np.ndarray]


def no_progress(share: float) -> None:
    """For callers that do not follow progress."""


class Fitted(NamedTuple):
    scorer: Scorer
    curve: list[float]  # the training loss for each unit of weight, step by step
    converged: bool = True


class Learner(Protocol):
    """Fits scorers of growing capacity: a falling penalty, more epochs or more trees."""

    knob: str  # the name of the setting that governs capacity
    patience: int  # how many settings in a row may fail to improve before the search ends
    default: float  # the setting to take when nothing can be validated
    growth: float  # the best setting grows as this power of the amount of data

    def settings(self, data: Dataset) -> list[float]:
        """The settings to try, from the least capacity to the most."""

    def paths(self, data: Dataset, masks: list[np.ndarray], settings: list[float]) -> list[Path]:
        """A path for each mask: trained without the queries that it marks, and scoring their rows."""

    def fit(self, data: Dataset, setting: float, progress: Progress) -> Fitted: ...
