import numpy as np
import pytest
from scipy import stats

from benchmarks.report_validity import interval_and_test_rates
from rankmath import intervals
from rankmath.metrics import calibration
from rankmath.pairs import Pairs


def test_the_paired_test_matches_scipy_on_shared_queries():
    first, second = np.random.default_rng(0).random((2, 30))
    first[0], second[1] = np.nan, first[1]
    found, expected = intervals.paired_test(first, second), stats.ttest_rel(first[1:], second[1:])
    assert (found.p_value, found.low, found.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )
    assert (found.wins, found.ties, found.queries) == ((first > second).sum(), 1, 29)


def test_too_few_queries_have_no_interval_and_identical_rankings_no_difference():
    assert np.isnan(intervals.mean_interval(np.array([])).mean)
    assert np.isnan(intervals.mean_interval(np.array([0.5, np.nan])).low)
    assert np.isnan(intervals.paired_test(np.ones(1), np.zeros(1)).p_value)
    same = intervals.paired_test(np.arange(20.0), np.arange(20.0))
    assert (same.p_value, same.difference) == (1, 0)


def test_intervals_cover_and_equal_rankers_are_rarely_called_different():
    rates = interval_and_test_rates(queries=50, trials=4000, seed=0)
    assert 0.93 <= rates["ndcg"] <= 0.97
    assert 0.93 <= rates["difference"] <= 0.97
    assert rates["false_verdicts"] <= 0.06


def test_holm_steps_down_and_skips_missing_tests():
    assert intervals.holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


def test_the_interval_of_a_lead_stays_within_what_is_possible():
    lead = intervals.paired_test(np.array([0.9, 0.4]), np.array([0.6, 0.6]))
    assert (lead.low, lead.difference, lead.high) == pytest.approx((-1, 0.05, 1))


def test_share_intervals_are_wilsons():
    low, high = intervals.share_interval(np.array([3, 0]), np.array([10, 0]))
    assert (low[0], high[0]) == pytest.approx(tuple(stats.binomtest(3, 10).proportion_ci(method="wilson")))
    assert (low[1], high[1]) == (0, 1)


def test_accuracy_skips_tied_votes_and_log_loss_keeps_them():
    scores, offsets = np.array([0.7, 0, 0, np.nan]), np.array([0, 4])
    votes = Pairs(np.array([0, 0, 1, 2]), np.array([1, 2, 2, 3]), np.array([0.75, 0.5, 1, 1]), np.ones(4))
    assert calibration.pairwise_accuracy(scores, votes, offsets).mean == pytest.approx(2.5 / 3)
    expected = np.mean([0.578186, 0.753186, 0.693147])
    assert calibration.log_loss(scores, votes, offsets).mean == pytest.approx(expected, abs=1e-6)


def test_true_log_odds_are_calibrated():
    rng = np.random.default_rng(0)
    scores, a = rng.normal(size=20_000) * 1.5, np.arange(0, 20_000, 2)
    won = rng.random(len(a)) < 1 / (1 + np.exp(scores[a + 1] - scores[a]))
    bins = calibration.calibration(scores, Pairs(a, a + 1, won * 1.0, np.ones(len(a))), np.arange(1001) * 20)
    assert [step.observed.mean for step in bins] == pytest.approx([step.predicted for step in bins], abs=0.03)
    assert len(bins) == 5
