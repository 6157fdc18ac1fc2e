"""Finding a label that has slipped in among the features."""

import numpy as np

_MIN_ROWS = 8
_SAMPLE_ROWS = 20_000
# Below 1, so that a copy is still found after a few candidates were graded again.
_MATCHING_SHARE = 0.95


def grade_copies(features: np.ndarray, grades: np.ndarray) -> list[int]:
    """The features that merely repeat the grade: as it is, or recoded in rising or falling order."""
    rows = np.flatnonzero(~np.isnan(grades))
    if len(rows) > _SAMPLE_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, _SAMPLE_ROWS, replace=False))
    levels = grades[rows].round(4)
    order = np.argsort(levels, kind="stable")
    columns = np.ascontiguousarray(features[rows[order]].T)
    return [index for index, values in enumerate(columns) if _repeats(values, levels[order])]


def _repeats(values: np.ndarray, sorted_grades: np.ndarray) -> bool:
    present = ~np.isnan(values)
    values, grades = values[present], sorted_grades[present]
    if len(values) < _MIN_ROWS or grades[0] == grades[-1]:
        return False
    same_grade = grades[1:] == grades[:-1]
    if np.sum(same_grade & (values[1:] != values[:-1])) > 2 * (1 - _MATCHING_SHARE) * len(values):
        return False
    blocks = np.split(values, np.flatnonzero(~same_grade) + 1)
    codes = np.array([np.median(block) for block in blocks])
    matching = [np.mean(block == code) for block, code in zip(blocks, codes, strict=True)]
    ordered = np.all(np.diff(codes) > 0) or np.all(np.diff(codes) < 0)
    return bool(ordered and np.mean(matching) >= _MATCHING_SHARE)
