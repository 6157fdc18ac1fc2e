import numpy as np
import pytest

from rankmath.duels.boundary import plan_looks
from rankmath.duels.disputed_pairs import MOST_PAIRS
from rankmath.duels.standing import follow, times_more_queries


def course_of(results, query=None, unjudgeable=None):
    query = np.arange(len(results)) if query is None else query
    return follow(np.array(results, float), np.zeros(len(results), bool) | bool(unjudgeable), query)


def outcome(course, margin=0.05):
    return course.standing(margin)[1]


@pytest.mark.parametrize("pair_count", [30, 500, MOST_PAIRS])
def test_a_walk_with_no_drift_passes_a_threshold_one_time_in_twenty(pair_count):
    looks = plan_looks(pair_count)
    steps = np.random.default_rng(0).standard_normal((50_000, len(looks.pairs)), np.float32)
    walks = np.cumsum(steps * np.sqrt(np.diff(looks.pairs, prepend=0)), axis=1) / np.sqrt(looks.pairs)
    assert (np.abs(walks) > looks.thresholds).any(axis=1).mean() == pytest.approx(0.05, abs=0.003)


def test_the_interval_ends_where_the_queries_residuals_reach_the_threshold():
    rng = np.random.default_rng(0)
    results, query = rng.choice([-1, 0, 0.5, 1], 300), rng.integers(0, 50, 300)
    course = course_of(results, query)
    for look, count in enumerate(course.pairs):
        sizes = np.bincount(query[:count])
        for end in (course.low[look], course.high[look]):
            residuals = np.bincount(query[:count], results[:count] - end)
            error = np.sqrt(residuals @ residuals + sizes @ sizes / count)
            assert abs(residuals.sum()) / error == pytest.approx(course.threshold[look])


def test_equal_rankings_are_seldom_called_different_however_strongly_each_query_takes_a_side():
    rng, query = np.random.default_rng(0), np.tile(np.arange(30), 12)
    called = 0
    for _ in range(600):
        results = np.sign(rng.choice([-1, 1], 30)[query] + rng.normal(size=len(query)))
        called += np.isin(course_of(results, query).outcomes(0), ["better", "worse"]).any()
    assert called <= 30


def test_each_outcome():
    assert outcome(course_of([1, 1, 0, -1] * 100)) == "better"
    assert outcome(course_of([-1, -1, 0, 1] * 100)) == "worse"
    assert outcome(course_of([1, 0, -1] * 1000)) == "same"
    assert outcome(course_of([1, 0, -1] * 100)) == "exhausted"
    assert outcome(course_of([1, 0, -1] * 100 + [np.nan])) == "open"


def test_a_few_ties_are_not_taken_for_sameness_nor_a_few_queries_for_a_verdict():
    assert outcome(course_of([0] * 30)) == "exhausted"
    assert outcome(course_of([1] * 180, np.arange(180) % 9)) == "exhausted"


def test_wins_that_come_back_first_decide_nothing():
    assert outcome(course_of([1, np.nan] * 200)) == "open"


def test_a_pair_that_nobody_answers_does_not_hold_up_a_clear_verdict():
    assert outcome(course_of([np.nan] + [1] * 60 + [np.nan] * 500)) == "better"


def test_a_verdict_is_not_missed_when_many_answers_arrive_at_once():
    assert outcome(course_of([1] * 40 + [1, -1] * 200 + [np.nan] * 100)) == "better"


def test_scattered_earlier_answers_wait_until_the_duel_comes_to_them():
    course = course_of([1, -1] * 25 + [0, np.nan] * 2000)
    assert 50 <= course.pairs[course.present()] <= 75


def test_pairs_that_cannot_be_judged_are_left_out_and_are_not_ties():
    course = course_of([1, np.nan] * 20, unjudgeable=True)
    assert (outcome(course), course.lead[-1], course.answered[-1]) == ("better", 1, 20)


def test_a_slighter_lead_wants_more_queries():
    slight, clearer = (course_of([1] * wins + [-1] * (100 - wins)) for wins in (53, 58))
    assert times_more_queries(slight, 0.05) == pytest.approx((3.84 * 0.1 / 0.06) ** 2, rel=0.1)
    assert times_more_queries(clearer, 0.05) == pytest.approx((3.84 * 0.1 / 0.16) ** 2, rel=0.1)
