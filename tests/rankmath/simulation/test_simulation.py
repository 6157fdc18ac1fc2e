import numpy as np
import pytest

from benchmarks.graded_data import generate
from rankmath import groups
from rankmath.simulation.campaigns import Campaign, GradedQueries, SimulatedAnnotator
from rankmath.simulation.experiments import TooFewQueries, simulate
from rankmath.simulation.savings import judgments_needed, savings


def graded(queries=60, candidates=20, features=8):
    data = generate(queries, candidates, features)
    return GradedQueries(*data, twins=np.arange(queries), current=data.features[:, 0])


@pytest.mark.parametrize(
    ("asking", "expected"),
    [
        ("better", [0.5, 1, 1, 0]),
        ("how_much", [0.5, 0.75, 1, 0]),
        ("grade", [[0, 0], [1, 0], [3, 0], [1, 3]]),
    ],
)
def test_an_annotator_without_noise_answers_by_the_grades(asking, expected):
    pairs = np.array([[0, 1], [2, 0], [3, 0], [2, 3]])
    answers = SimulatedAnnotator(asking, 0).answer(np.array([0, 0, 1, 3.0]), pairs, np.random.default_rng(0))
    assert answers.tolist() == expected


def test_noise_is_the_deviation_of_the_gap():
    answers = SimulatedAnnotator().answer(np.zeros(2), np.tile([0, 1], (20_000, 1)), np.random.default_rng(0))
    assert np.mean(answers == 0.5) == pytest.approx(0.595, abs=0.01)  # P(|N(0, 0.6²)| ≤ 0.5)


@pytest.mark.parametrize("asking", ["better", "how_much", "grade"])
@pytest.mark.parametrize("arm", ["guided", "random", "top", "plain"])
def test_a_campaign_spends_its_budget_exactly_even_past_the_last_new_pair(asking, arm):
    campaign = Campaign(graded(6, 4), SimulatedAnnotator(asking), arm, seed=0)
    for budget in (7, 60):
        campaign.ask_until(budget)
        assert len(campaign.asked) == len(campaign.answers) == budget


def test_the_top_arm_keeps_to_the_current_top_twenty():
    data = graded(10, 60)
    campaign = Campaign(data, SimulatedAnnotator(), "top", seed=0)
    campaign.ask_until(500)
    assert set(groups.ranks(data.current, data.offsets)[campaign.asked].ravel()) == set(range(20))


@pytest.mark.parametrize(("asking", "candidates"), [("better", 11), ("grade", 20)])
def test_the_plain_arm_asks_a_run_of_ten_on_each_query_in_turn(asking, candidates):
    campaign = Campaign(graded(5, 30), SimulatedAnnotator(asking), "plain", seed=0)
    campaign.ask_until(50)
    runs = campaign.asked.reshape(5, 20)
    assert sorted(np.unique(run // 30).item() for run in runs) == list(range(5))
    assert {len(set(run)) for run in runs} == {candidates}


def test_guided_pairs_teach_more_than_random_ones():
    curves = simulate(graded(150), SimulatedAnnotator(), [40, 80], folds=2, seeds=range(4), processes=1)
    assert np.all(curves.mean["guided"] > curves.mean["random"])
    assert curves.resampled["guided"].mean(axis=0) == pytest.approx(curves.mean["guided"], abs=0.005)


def test_folds_keep_twins_together():
    data = GradedQueries(*generate(30, 20, 3), twins=np.arange(30) // 3)
    folds = data.folds(5).reshape(-1, 3)
    assert np.all(folds == folds[:, :1])
    assert np.bincount(folds[:, 0]).tolist() == [2] * 5


def test_too_few_queries_are_refused():
    with pytest.raises(TooFewQueries):
        simulate(graded(3), SimulatedAnnotator(), [10])


def test_savings_interpolate_in_log_budget_and_count_never_as_the_last():
    budgets, curve = (100, 400, 1600), np.array([0.2, 0.4, 0.5])
    assert judgments_needed(budgets, curve, 0.3) == pytest.approx(200)
    assert judgments_needed(budgets, curve, 0.1) == 100
    assert savings(budgets, curve, np.array([0.1, 0.3, 0.6]), [400, 1600]) == pytest.approx([2, 1])
