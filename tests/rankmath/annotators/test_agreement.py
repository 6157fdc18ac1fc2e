import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from rankmath.annotators import agreement
from rankmath.fitting.soft_targets import vote_pairs

quick = settings(max_examples=25, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32 - 1)


def answer_table(seed, levels, missing=0.4):
    """Annotators × items, and the same as flat arrays."""
    rng = np.random.default_rng(seed)
    table = np.where(rng.random((4, 40)) < 0.5, rng.choice(levels, 40), rng.choice(levels, (4, 40)))
    table[rng.random(table.shape) < missing] = np.nan
    annotator, item = np.nonzero(~np.isnan(table))
    return table, item, table[annotator, item], annotator


@quick
@given(seeds, st.booleans())
def test_alpha_matches_the_krippendorff_package(seed, mirrored):
    table, item, value, _ = answer_table(seed, [0, 0.5, 1, 1] if mirrored else [0.0, 0, 1, 2, 5])
    found = agreement.krippendorff_alpha(item, value, item // 4, mirrored=mirrored)
    data = np.hstack([table, 1 - table]) if mirrored else table
    for level in ("nominal", "ordinal"):
        estimate = getattr(found, level)
        assert estimate.mean == pytest.approx(krippendorff.alpha(data, level_of_measurement=level))
        assert estimate.low < estimate.mean < estimate.high
    assert found.items == ((~np.isnan(table)).sum(axis=0) > 1).sum()
    assert found.raw.mean == pytest.approx(np.nanmean(agreement.agreement_with_others(item, value)))


@quick
@given(seeds)
def test_renaming_candidates_cannot_change_alpha(seed):
    _, item, value, _ = answer_table(seed, [0, 0.25, 0.5, 0.75, 1])
    swapped = np.where(item % 3 == 0, 1 - value, value)
    first, second = (agreement.krippendorff_alpha(item, v, item, mirrored=True) for v in (value, swapped))
    assert first.ordinal == pytest.approx(second.ordinal)


def test_alpha_is_undefined_without_overlap_or_variation():
    assert np.isnan(agreement.krippendorff_alpha(np.arange(3), np.arange(3.0), np.arange(3)).nominal.mean)
    item = np.array([0, 0, 1, 1])
    same = agreement.krippendorff_alpha(item, np.ones(4), item)
    assert np.isnan(same.nominal.mean)
    assert same.raw.mean == 1


def test_mixed_votes_are_compared_on_three_steps():
    votes = np.array([0.75, 1, 0.5])
    assert agreement.common_steps(votes, np.array([True, False, True])).tolist() == [1, 1, 0.5]
    assert agreement.common_steps(votes, np.ones(3, bool)).tolist() == [0.75, 1, 0.5]


@quick
@given(seeds, st.booleans())
def test_kappa_matches_scikit_learn(seed, mirrored):
    table, item, value, annotator = answer_table(seed, [0, 0.5, 1], missing=0.1)
    found = agreement.weighted_kappas(item, value, annotator, mirrored=mirrored, least=10)
    assert len(found.kappa) == 6
    for first, second, items, kappa in zip(*found, strict=True):
        both = table[[first, second]]
        both = both[:, ~np.isnan(both).any(axis=0)]
        assert items == both.shape[1]
        labels = 2 * (np.hstack([both, 1 - both]) if mirrored else both)
        assert kappa == pytest.approx(cohen_kappa_score(*labels, labels=[0, 1, 2], weights="quadratic"))
    assert not len(agreement.weighted_kappas(item, value, annotator, least=41).kappa)


def test_cycles_are_counted_for_each_query():
    wins = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (3, 5), (6, 7), (7, 8), (8, 9), (9, 6)]
    pairs = vote_pairs(*zip(*wins, strict=True), np.ones(len(wins)))
    found = agreement.preference_cycles(pairs, np.array([0, 3, 6, 10]))
    assert [counts.tolist() for counts in found] == [[1, 1, 0], [1, 0, 0], [3, 0, 4]]
