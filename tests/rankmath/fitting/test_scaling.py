import numpy as np
import pytest

from rankmath import groups
from rankmath.fitting.leakage import grade_copies
from rankmath.fitting.scaling import fit_scaling

RNG = np.random.default_rng(0)
FEATURES = np.column_stack([RNG.normal(50, 5, 400), RNG.lognormal(5, 3, 400), np.full(400, 0.1)]).astype("f4")
OFFSETS = np.array([0, 100, 100, 399, 400])


def test_only_heavy_tails_are_tamed_and_order_is_kept():
    scaling = fit_scaling(FEATURES)
    inputs = scaling.apply(FEATURES, OFFSETS)
    assert (scaling.tail > 0).tolist() == [False, True, False]
    assert inputs.std(axis=0) == pytest.approx([1, 1, 0], abs=1e-4)
    assert np.all(np.diff(inputs[np.argsort(FEATURES[:, 1]), 1]) >= 0)


def test_a_missing_value_is_the_median_with_a_flag_and_not_zero():
    features = FEATURES.copy()
    features[:10, 0] = np.nan
    inputs = fit_scaling(features).apply(features, OFFSETS)
    assert inputs[0, 0] == pytest.approx(np.median(inputs[10:, 0]), abs=1e-5)
    assert inputs[:, 3].tolist() == [1] * 10 + [0] * 390


def test_standardising_within_the_query():
    inputs = fit_scaling(FEATURES, "query").apply(FEATURES, OFFSETS)
    assert groups.means(inputs, OFFSETS) == pytest.approx(0, abs=1e-5)
    assert inputs[:100].std(axis=0) == pytest.approx([1, 1, 0], abs=1e-4)
    assert not inputs[-1].any()


def test_affine_scaling_is_what_an_engine_computes():
    features = FEATURES.copy()
    features[0] = np.nan
    scaling = fit_scaling(features, affine=True)
    assert scaling.is_affine
    assert not fit_scaling(features).is_affine
    expected = (np.nan_to_num(features) - scaling.center) / scaling.scale
    assert scaling.apply(features, OFFSETS) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("scope", ["fixed", "both"])
def test_extreme_and_absent_values_give_finite_inputs(scope):
    extreme = np.array([[3e38, -3e38, np.nan], [-3e38, 1e-44, np.nan], [0, 0, np.nan]], np.float32)
    for training in (FEATURES, FEATURES * 1e-20, extreme):
        assert np.isfinite(fit_scaling(training, scope).apply(extreme, np.array([0, 3]))).all()


def test_copies_of_the_grade_are_found_and_good_features_are_not():
    grades = RNG.integers(0, 4, 500).astype(float)
    regraded = np.where(np.arange(500) < 5, 3 - grades, grades)
    honest = [grades + RNG.normal(0, 0.1, 500), grades > 0, np.zeros(500), grades % 2, np.full(500, np.nan)]
    features = np.column_stack([grades, 2**grades - 1, -grades, regraded, *honest])
    assert grade_copies(features, np.where(np.arange(500) % 9, grades, np.nan)) == [0, 1, 2, 3]
    assert grade_copies(features, np.full(500, np.nan)) == []
