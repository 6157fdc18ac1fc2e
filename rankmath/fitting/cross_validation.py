"""Choosing a learner's capacity on training queries that it has not seen, with twins kept together."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rankmath import groups
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.learner import Learner, Progress, no_progress

FOLDS = 5
# An improvement smaller than this does not prolong a search.
_MIN_IMPROVEMENT = 2e-5


class Search(NamedTuple):
    setting: float
    scores: np.ndarray  # at that setting, from the fold that held each row out; 0 for rows that none did
    curve: list[tuple[float, float]]  # each setting tried, with its validation loss


def fold_masks(data: Dataset, seed: int, folds: int = FOLDS) -> list[np.ndarray]:
    """The queries held out by each of the first `folds` folds. None, unless two sets of twins have pairs."""
    answered = data.query_weights > 0
    order = data.twin_order(seed)
    sets = np.unique(order[answered])
    if len(sets) < 2:
        return []
    fold = np.searchsorted(sets, order) % FOLDS
    return [answered & (fold == number) for number in range(min(folds, len(sets)))]


def held_out_scores(
    learner: Learner, data: Dataset, masks: list[np.ndarray], settings: list[float]
) -> Iterator[np.ndarray]:
    """The out-of-fold scores at each setting. The folds advance together, so a search can stop them all."""
    held = [groups.take_queries(data.offsets, mask)[0] for mask in masks]
    for parts in zip(*learner.paths(data, masks, settings), strict=True):
        scores = np.zeros(len(data.features), np.float32)
        scores[np.concatenate(held)] = np.concatenate(parts)
        yield scores


def search(
    learner: Learner,
    data: Dataset,
    masks: list[np.ndarray],
    criterion: Callable[[np.ndarray], float],
    progress: Progress = no_progress,
    slack: float = 0.0,
) -> Search:
    """The first setting whose out-of-fold scores come within `slack` of the lowest `criterion`."""
    if not masks:
        return Search(learner.default, np.zeros(len(data.features), np.float32), [])
    settings, tried, values, waited = learner.settings(data), [], [np.inf], 0
    for scores in held_out_scores(learner, data, masks, settings):
        value = criterion(scores)
        waited = 0 if value < min(values) - _MIN_IMPROVEMENT else waited + 1
        tried.append(scores)
        values.append(value)
        progress(len(tried) / len(settings))
        if waited >= learner.patience:
            break
    best = int(np.argmax(np.array(values[1:]) <= min(values) + max(slack, _MIN_IMPROVEMENT)))
    return Search(settings[best], tried[best], list(zip(settings, values[1:], strict=False)))
