import choix
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.report_validity import ranker_order_tau
from rankmath.fitting.soft_targets import vote_pairs
from rankmath.metrics.bradley_terry import PRIOR_VARIANCE, fit_scores, preference_grades
from rankmath.pairs import Pairs


def grades_from(votes, offsets, **options):
    return preference_grades(vote_pairs(*zip(*votes, strict=True)), np.array(offsets), **options)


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
    votes = [(0, 1, 0.5), (2, 3, 1), (3, 4, 1), (4, 2, 1), (5, 6, 1)]
    found = grades_from(votes, [0, 2, 5, 7, 9], neither_share=np.array([0, 0, 0.6, 0]))
    assert np.isnan(found.grades).all()
    assert found.no_order.tolist() == [True, True, False, False]
    assert found.irrelevant.tolist() == [False, False, True, False]


def test_no_votes_give_no_grades():
    assert np.isnan(preference_grades(Pairs.empty(), np.array([0, 2])).grades).all()


def test_preference_ndcg_orders_rankers_as_true_grades_do():
    assert ranker_order_tau(queries=50, seed=0) >= 0.9
