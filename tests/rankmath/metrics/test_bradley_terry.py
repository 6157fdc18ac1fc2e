from itertools import combinations

import choix
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.report_validity import TAU_CASES, ranker_order_tau
from rankmath.fitting.soft_targets import vote_pairs
from rankmath.metrics.bradley_terry import PRIOR_VARIANCE, fit_scores, preference_grades
from rankmath.pairs import Pairs

NEITHER = -1


def grades_from(votes, offsets):
    left, right, value = np.array(votes).T
    neither = value == NEITHER
    value = np.where(neither, 0.5, value)
    dismissed = vote_pairs(left[neither], right[neither], value[neither])
    return preference_grades(vote_pairs(left, right, value), np.array(offsets), dismissed)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(2, 8), st.integers(1, 60))
def test_scores_match_choix(seed, size, votes):
    rng = np.random.default_rng(seed)
    winner = rng.integers(0, size, votes)
    loser = (winner + rng.integers(1, size, votes)) % size
    expected = choix.opt_pairwise(
        size, list(zip(winner, loser, strict=True)), alpha=1 / (2 * PRIOR_VARIANCE), tol=1e-10
    )
    assert fit_scores(vote_pairs(winner, loser, np.ones(votes)), size) == pytest.approx(expected, abs=1e-4)


def test_very_uneven_weights_converge():
    pairs = Pairs(np.array([0, 1, 2]), np.array([1, 2, 3]), np.array([1, 0.7, 1]), np.array([1e6, 1e6, 0.01]))
    scores = fit_scores(pairs, 4)
    assert scores[1] - scores[2] == pytest.approx(np.log(0.7 / 0.3), abs=1e-3)


def test_only_the_largest_connected_set_is_graded():
    found = grades_from([(0, 1, 1), (2, 3, 1), (3, 4, 1)], [0, 6])
    assert found.grades == pytest.approx([np.nan, np.nan, 3, 1.5, 0, np.nan], nan_ok=True)


def test_a_slight_lead_is_not_stretched_to_the_top_grade():
    assert 0 < grades_from([(0, 1, 1)] * 6 + [(0, 1, 0)] * 5, [0, 2]).grades[0] < 0.5


def test_queries_without_order_or_relevance_are_left_out_and_counted():
    votes = [(0, 1, 0.5), (2, 3, 1), (3, 4, 1), (4, 2, 1), (5, 6, NEITHER)]
    found = grades_from(votes, [0, 2, 5, 7, 9])
    assert np.isnan(found.grades).all()
    assert found.no_order.tolist() == [True, True, False, False]
    assert found.irrelevant.tolist() == [False, False, True, False]


@pytest.mark.parametrize("size", [3, 10, 40])
@pytest.mark.parametrize("shape", ["chain", "ring", "every pair"])
def test_one_hit_among_useless_candidates_gets_the_only_grade(size, shape):
    pairs = [(row, row + 1) for row in range(size - 1)]
    pairs = {"chain": pairs, "ring": [*pairs, (0, size - 1)], "every pair": combinations(range(size), 2)}[
        shape
    ]
    hit, *rest = grades_from([(a, b, NEITHER if a else 1) for a, b in pairs], [0, size]).grades
    assert hit > 1 and not any(rest)


def test_neither_links_candidates_that_never_met():
    grades = grades_from([(0, 1, 1), (1, 2, NEITHER), (3, 4, NEITHER), (4, 5, 0)], [0, 6]).grades
    assert grades[0] == pytest.approx(grades[5]) and grades[0] > 1.5 and not grades[1:5].any()


def test_a_hit_that_is_apart_from_the_useless_ones_is_not_lost():
    found = grades_from([(0, 1, 1), (2, 3, NEITHER), (3, 4, NEITHER)], [0, 5])
    assert found.grades[0] > 1.5 and not found.grades[1:].any()


def test_a_stray_win_does_not_outweigh_most_votes_for_neither():
    assert grades_from([(0, 1, NEITHER), (0, 1, NEITHER), (0, 1, 1)], [0, 2]).irrelevant.all()


def test_no_votes_give_no_grades():
    assert np.isnan(preference_grades(Pairs.empty(), np.array([0, 2])).grades).all()


@pytest.mark.parametrize("case", TAU_CASES.values(), ids=TAU_CASES)
def test_preference_ndcg_orders_rankers_as_true_grades_do(case):
    assert np.mean([ranker_order_tau(50, seed, *case) for seed in range(3)]) >= 0.9
