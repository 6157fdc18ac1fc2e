"""Generated graded queries for the tests of models."""

import numpy as np

import rankmath
from rankmath.fitting.dataset import Dataset


def graded(queries=40, candidates=12, features=4, seed=0, quality=lambda x: x[:, 0] - 0.5 * x[:, 1]):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(queries * candidates, features)).astype(np.float32)
    noisy = quality(values) + rng.normal(0, 0.3, len(values))
    grades = np.digitize(noisy, np.quantile(noisy, [0.4, 0.7, 0.9])).astype(float)
    offsets = np.arange(queries + 1) * candidates
    pairs = rankmath.grade_pairs(np.arange(len(grades)), grades, offsets)
    return Dataset(values, offsets, pairs, grades, np.arange(queries))
