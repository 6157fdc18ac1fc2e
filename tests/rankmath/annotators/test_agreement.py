import tracemalloc

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from rankmath.annotators import agreement
from rankmath.fitting.soft_targets import vote_pairs
from rankmath.pairs import Pairs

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


def peak_megabytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.parametrize("items", [1, 20])
def test_kappas_of_a_large_crowd_on_the_same_items_take_little_memory(items):
    annotator, item = np.divmod(np.arange(7000 * items), items)
    found, peak = peak_megabytes(lambda: agreement.weighted_kappas(item, item % 3 / 2, annotator))
    assert found.kappa.tolist() == pytest.approx([1] * (1000 if items == 20 else 0))
    assert peak < 100


@pytest.mark.slow
def test_cycles_around_one_much_compared_candidate_take_little_memory():
    others = np.arange(1, 8001)
    pairs = Pairs(np.zeros_like(others), others, (others % 2).astype(float), np.ones(len(others)))
    found, peak = peak_megabytes(lambda: agreement.preference_cycles(pairs, np.array([0, 8001])))
    assert found.triangles.tolist() == [0]
    assert peak < 100


@pytest.mark.parametrize("seed", range(5))
def test_small_blocks_find_the_twosomes_that_share_most_and_the_same_cycles(seed, monkeypatch):
    random = np.random.default_rng(seed)
    answered = random.random((15, 60)) < random.random((15, 1))
    annotator, item = np.nonzero(answered)
    value = random.integers(4, size=len(item)).astype(float)
    a, b = np.triu_indices(9, 1)
    pairs = Pairs(a, b, random.integers(3, size=len(a)) / 2, np.ones(len(a)))
    every = agreement.weighted_kappas(item, value, annotator, least=5)
    cycles = agreement.preference_cycles(pairs, np.array([0, 9]))

    monkeypatch.setattr(agreement, "_CELLS", 10)
    found = agreement.weighted_kappas(item, value, annotator, least=5, most=7)
    shared = np.triu(answered.astype(int) @ answered.T, 1)
    assert found.items.tolist() == sorted(shared.ravel(), reverse=True)[:7]
    kappas = {(first, second): kappa for first, second, _, kappa in zip(*every, strict=True)}
    assert found.kappa.tolist() == [kappas[two] for two in zip(found.first, found.second, strict=True)]
    np.testing.assert_array_equal(agreement.preference_cycles(pairs, np.array([0, 9])), cycles)
