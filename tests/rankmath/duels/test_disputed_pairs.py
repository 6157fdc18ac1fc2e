import numpy as np
import pytest

from rankmath import groups
from rankmath.duels.disputed_pairs import attention, attention_gaps, draw_disputed_pairs

NAN = np.nan


def test_tied_candidates_share_their_attention_and_omitted_ones_get_none():
    first, second, third = 1 / np.log2([2, 3, 4]) - 1 / np.log2(5)
    found = attention(np.array([1, 5, NAN, 1, 1, 7.0]), np.array([0, 5, 6]), depth=3)
    assert found == pytest.approx([(second + third) / 3, first, 0, *[(second + third) / 3] * 2, first])


def test_gaps_times_relevance_is_the_difference_in_dcg_between_full_lists():
    rng = np.random.default_rng(0)
    first, second, relevance = rng.normal(size=(3, 8))
    dcg = [relevance[np.argsort(-scores)] @ (1 / np.log2(np.arange(8) + 2)) for scores in (first, second)]
    assert attention_gaps(first, second, np.array([0, 8]), 10) @ relevance == pytest.approx(dcg[0] - dcg[1])


def test_the_order_below_the_depth_plays_no_part():
    gaps = attention_gaps(np.array([9, 8, 3, 2, 1.0]), np.array([9, 8, 1, 2, NAN]), np.array([0, 5]), 2)
    assert not gaps.any()


@pytest.mark.parametrize("side", [1, -1])
def test_the_least_promising_candidate_stands_in_for_an_empty_place(side):
    full, empty = np.array([4, 3, 2, 1.0]), np.full(4, NAN)
    gaps = side * attention_gaps(*[full, empty][::side], np.array([0, 4]), 10)
    assert np.sign(gaps).tolist() == [1, 1, 1, -1]


@pytest.mark.parametrize("seed", range(20))
def test_any_two_rankings_give_distinct_pairs_on_which_they_disagree(seed):
    rng = np.random.default_rng(seed)
    offsets = groups.offsets_of(rng.integers(1, 15, 30))
    first, second = rng.choice([NAN, -np.inf, *range(6)], (2, offsets[-1]))
    gaps = attention_gaps(first, second, offsets, int(rng.integers(1, 12)))
    assert groups.sums(gaps, offsets) == pytest.approx(0, abs=1e-8)
    pairs = draw_disputed_pairs(gaps, offsets, rng.random((30, 3)))
    assert (gaps[pairs.first] > 0).all()
    assert (gaps[pairs.second] < 0).all()
    assert (groups.query_of_rows(offsets)[[pairs.first, pairs.second]] == pairs.query).all()
    assert len(set(zip(pairs.first, pairs.second, strict=True))) == len(pairs.query) > 0


def test_early_pairs_come_in_proportion_to_the_product_of_their_gaps_and_one_a_query():
    gaps = np.tile([0.3, 0.1, -0.4, 0.2, -0.2], 3000)
    offsets = groups.offsets_of([3, 2] * 3000)
    pairs = draw_disputed_pairs(gaps, offsets, np.random.default_rng(0).random((6000, 3)))
    shares = np.bincount(pairs.first[:3000] % 5) / 3000
    assert shares == pytest.approx([0.6, 0.2, 0, 0.2], abs=0.025)
    assert len(set(pairs.query[:3000])) == 3000
