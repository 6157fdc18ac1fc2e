"""From raw features to a scorer's inputs: missing values, heavy tails and standardisation."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rankmath import groups

Scope = Literal["fixed", "query", "both"]

_SAMPLE_ROWS = 50_000
_SAMPLE_VALUES = 10_000_000
_CHUNK_VALUES = 250_000
_HEAVY_KURTOSIS = 10.0
# Keeps rounding noise in a feature that is constant within a query from being blown up to unit size.
MIN_QUERY_DEVIATION = 1e-3
# Far beyond any real standardised value, and small enough to square in float32.
INPUT_BOUND = 1e15


@dataclass(frozen=True)
class Scaling:
    """One entry for each feature in `fill`, `tail`, `center` and `scale`, applied in that order.

    1. A missing value becomes `fill`.
    2. Where `tail` is above 0, `x` becomes `sign(x) · log(1 + |x| / tail)`.
    3. `(x - center) / scale` is the fixed input.
    4. Scope "query" standardises that again over the query's candidates; "both" gives both sets.
    5. Each feature numbered in `flagged` adds a last input: 1 where it was missing, else 0.
    """

    fill: np.ndarray
    tail: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    flagged: np.ndarray
    scope: Scope = "fixed"

    @property
    def within_query(self) -> bool:
        """Whether a candidate's inputs depend on the list it comes in."""
        return self.scope != "fixed"

    @property
    def is_affine(self) -> bool:
        """Whether inputs are just `(x - center) / scale` with 0 for missing, as in a search engine."""
        return not (self.within_query or self.tail.any() or self.fill.any() or len(self.flagged))

    @property
    def sources(self) -> np.ndarray:
        """The feature behind each input."""
        features = np.arange(len(self.center))
        return np.concatenate([np.tile(features, 2 if self.scope == "both" else 1), self.flagged])

    def apply(self, features: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The float32 inputs, candidates × `len(sources)`."""
        inputs = np.empty((len(features), len(self.sources)), np.float32)
        for rows, own_offsets in groups.chunks(offsets, _CHUNK_VALUES // max(inputs.shape[1], 1)):
            np.concatenate(self._columns(features[rows], own_offsets), axis=1, out=inputs[rows])
        return inputs

    def _columns(self, features: np.ndarray, offsets: np.ndarray) -> list[np.ndarray]:
        fixed = np.array(features, np.float32)
        missing = np.isnan(fixed)
        np.copyto(fixed, self.fill.astype(np.float32), where=missing)
        with np.errstate(over="ignore"):
            if len(heavy := np.flatnonzero(self.tail)):
                fixed[:, heavy] = _tamed(fixed[:, heavy], self.tail[heavy].astype(np.float32))
            fixed -= self.center.astype(np.float32)
            fixed /= self.scale.astype(np.float32)
        np.clip(fixed, -INPUT_BOUND, INPUT_BOUND, out=fixed)
        columns = [] if self.scope == "query" else [fixed]
        if self.within_query:
            relative = groups.centered(fixed, offsets)
            deviation = np.sqrt(groups.means(relative * relative, offsets)).astype(np.float32)
            relative /= groups.spread(np.maximum(deviation, MIN_QUERY_DEVIATION), offsets)
            columns.append(relative)
        return [*columns, missing[:, self.flagged]]

    def to_dict(self) -> dict[str, Any]:
        arrays = {
            name: getattr(self, name).tolist() for name in ("fill", "tail", "center", "scale", "flagged")
        }
        return {"scope": self.scope, **arrays}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Scaling":
        fill, tail, center, scale = (
            np.array(data[name], float) for name in ("fill", "tail", "center", "scale")
        )
        return cls(fill, tail, center, scale, np.array(data["flagged"], np.int64), data["scope"])

    @classmethod
    def identity(cls, feature_count: int) -> "Scaling":
        """Raw values, with 0 for missing."""
        fill, tail, center = np.zeros((3, feature_count))
        return cls(fill, tail, center, np.ones(feature_count), np.empty(0, np.int64))


def fit_scaling(features: np.ndarray, scope: Scope = "fixed", *, affine: bool = False) -> Scaling:
    """Choose the constants from training candidates. `affine` keeps to what a search engine can do."""
    size = min(_SAMPLE_ROWS, _SAMPLE_VALUES // max(features.shape[1], 1))
    rows = np.random.default_rng(0).choice(len(features), size) if len(features) > size else slice(None)
    sample = np.array(features[rows].T, np.float64, order="C")
    missing = np.isnan(sample)
    # Several features at a time, as many as stay in the processor's cache.
    step = max(_CHUNK_VALUES // 5 // max(sample.shape[1], 1), 1)
    parts = [_constants(sample[start : start + step], affine) for start in range(0, len(sample), step)]
    fill, tail, center, scale = np.concatenate(parts, axis=1)
    flagged = np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1) & (not affine))
    return Scaling(fill, tail, center, scale, flagged, scope)


def _constants(values: np.ndarray, affine: bool) -> np.ndarray:
    """The fill, tail, center and scale of each row of `values`, which it overwrites."""
    missing, (fill, tail) = np.isnan(values), np.zeros((2, len(values)))
    if not affine:
        fill = np.nan_to_num(np.median(values, axis=1))
        for row in np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1)):
            fill[row] = np.median(values[row, ~missing[row]])
    np.copyto(values, fill[:, None], where=missing)
    kurtosis = np.zeros(len(values)) if affine else _kurtosis(values)
    for row in np.flatnonzero(kurtosis >= _HEAVY_KURTOSIS):
        # A logarithm in the unit of a typical value is taken where that tames the tail.
        unit = max(float(np.median(np.abs(values[row, values[row] != 0]))), 1e-30)
        if _kurtosis(tamed := _tamed(values[row], unit)) < 0.8 * kurtosis[row]:
            tail[row], values[row] = unit, tamed
    center, varied = values.mean(axis=1), np.ptp(values, axis=1) > 0
    # A feature that never varied is left at its own size, whatever it does later.
    scale = np.where(varied, np.maximum(values.std(axis=1), 1e-30), np.maximum(np.abs(center), 1.0))
    return np.array([fill, tail, center, scale])


def _tamed(values: np.ndarray, unit: np.ndarray | float) -> np.ndarray:
    return np.copysign(np.log1p(np.minimum(np.abs(values) / unit, np.finfo(np.float32).max)), values)


def _kurtosis(values: np.ndarray) -> np.ndarray:
    """Along the last axis, and 0 where the values never vary."""
    squares = np.square(values - values.mean(axis=-1, keepdims=True))
    variance = squares.mean(axis=-1, keepdims=True)
    return np.square(squares / np.where(variance > 0, variance, 1)).mean(axis=-1)
