from itertools import combinations

import numpy as np
import pytest

from rankmath import groups
from rankmath.clicks.attention import Showings, estimate_attention
from rankmath.clicks.preferences import Rates, click_grades, click_pairs
from rankmath.simulation.visitors import PAGE, appeal_of, simulate_clicks

POSITIONS = np.arange(1, PAGE + 1)


def log_of(attention, drift, seed=0, searches=100_000):
    """Of a ranking that puts better results higher, so that raw click rates overstate the fall."""
    rng, offsets = np.random.default_rng(seed), groups.offsets_of([15] * 200)
    grades = rng.integers(0, 3, offsets[-1])
    ranks = groups.ranks(grades + rng.normal(0, 1, len(grades)), offsets) + 1
    return simulate_clicks(appeal_of(grades), ranks, offsets, attention, searches, drift=drift, seed=seed)


@pytest.mark.parametrize("truth", [1 / POSITIONS, np.ones(PAGE), 0.7 ** (POSITIONS - 1)])
def test_attention_is_measured_where_results_move(truth):
    found = estimate_attention(log_of(truth, drift=1.5), PAGE)
    assert found.measured.all()
    assert found.share == pytest.approx(truth, rel=0.1)


def test_the_intervals_cover_the_truth():
    found = [estimate_attention(log_of(1 / POSITIONS, 1, seed, 20_000), PAGE) for seed in range(20)]
    assert np.mean([(one.low <= 1 / POSITIONS) & (one.high >= 1 / POSITIONS) for one in found]) > 0.9


@pytest.mark.parametrize("exponent", [0.5, 1, 1.5])
def test_a_fixed_order_gets_an_assumed_curve_that_follows_the_log(exponent):
    found = estimate_attention(log_of(POSITIONS ** -float(exponent), drift=0), PAGE)
    assert not found.measured.any()
    assert found.exponent == pytest.approx(exponent, abs=0.15)
    assert found.share == pytest.approx(POSITIONS**-found.exponent)


@pytest.mark.parametrize("rows", [[], [(0, 1, 5, 0), (1, 2, 5, 0)], [(0, 1, 1, 1)]])
def test_next_to_no_clicks_give_the_usual_curve(rows):
    found = estimate_attention(Showings(*np.array(rows, np.int64).reshape(-1, 4).T), 3)
    assert found.share == pytest.approx([1, 1 / 2, 1 / 3])


def pairs_of(looks, clicks, worth=None):
    rates = Rates(*(np.array(part, float) for part in (looks, clicks, worth or clicks)))
    pairs = click_pairs(rates, np.array([0, len(looks)]))
    return {
        (min(a, b), max(a, b)): (target if a < b else 1 - target, weight)
        for a, b, target, weight in zip(*vars(pairs).values(), strict=True)
    }


def test_more_evidence_makes_a_pair_surer_and_heavier_up_to_a_limit():
    few, many, most = (pairs_of([4 * n, 4 * n], [2 * n, n])[0, 1] for n in (1, 100, 10**6))
    assert 2 / 3 < few[0] < many[0] < most[0] < 1
    assert few[1] < many[1] < most[1] <= 2


def test_a_click_where_few_look_and_a_purchase_count_for_more():
    assert pairs_of([100, 10], [20, 5])[0, 1][0] < 0.5
    assert pairs_of([100, 100], [20, 20], [20, 50])[0, 1][0] < 0.5


@pytest.mark.parametrize("size", [2, 3, 4, 9, 10])
def test_a_short_list_gives_every_pair_of_shown_rows_once(size):
    rates = Rates(*[np.array([0.0, *[1.0] * size])] * 3)
    assert len(click_pairs(rates, np.array([0, size + 1]))) == size * (size - 1) // 2
    assert set(pairs_of([0] + [9] * size, [0] + [1] * size)) == set(combinations(range(1, size + 1), 2))


def test_pairs_stay_inside_queries_and_rows_never_shown_have_no_grade():
    rng = np.random.default_rng(0)
    offsets = groups.offsets_of(rng.integers(0, 90, 30))
    looks = rng.integers(0, 4, offsets[-1]).astype(float)
    clicks = rng.binomial(looks.astype(int), 0.2).astype(float)
    pairs, grades = (make(Rates(looks, clicks, clicks), offsets) for make in (click_pairs, click_grades))
    query = groups.query_of_rows(offsets)
    assert (query[pairs.a] == query[pairs.b]).all() and (pairs.weight > 0).all()
    assert len(pairs) <= 12 * np.count_nonzero(looks)
    assert np.isnan(grades[looks == 0]).all() and np.nanmax(grades) == pytest.approx(3)
