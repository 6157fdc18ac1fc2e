from dataclasses import replace

import numpy as np
import pytest

from benchmarks.annotator_reliability import Outcome, trial
from benchmarks.crowds import BAD_HABITS, crowd_answers, crowd_habits, generated_world, ring_pairs
from rankmath.annotators.readings import AnswerArrays
from rankmath.annotators.reliability import annotator_reliability

FLAGS = {"honest": "", "random": "random", "left": "constant", "reversed": "reversed"}


def voting_crowd(habits, size=20, rounds=3, gold_share=0.0):
    rng = np.random.default_rng(0)
    world = generated_world(100, rng, size=size, width=2)
    return world, crowd_answers(world.grades, ring_pairs(world.offsets, rounds, rng), habits, rng, gold_share)


def test_bad_annotators_are_flagged_and_their_cost_won_back():
    mean = Outcome(*np.mean([trial(40, BAD_HABITS, seed) for seed in range(6)], axis=0))
    assert mean.bad_flagged >= 0.9
    assert mean.honest_flagged <= 0.05
    assert mean.weighted - mean.unweighted >= 0.8 * (mean.honest_only - mean.unweighted) > 0


@pytest.mark.parametrize("annotators", [1, 2, 30])
def test_an_honest_crowd_keeps_its_weight(annotators):
    _, answers = voting_crowd(crowd_habits(annotators, ()))
    assert annotator_reliability(answers, annotators).weight.min() >= 0.95


def test_each_habit_is_named():
    habits = crowd_habits(20, BAD_HABITS)
    found = annotator_reliability(voting_crowd(habits)[1], 20)
    assert found.flag.tolist() == [FLAGS[habit] for habit in habits]
    assert not found.weight[habits != "honest"].any()


def test_graders_are_judged_too_and_harshness_is_no_fault():
    rng = np.random.default_rng(0)
    rows = np.arange(1000).repeat(2)
    annotator, seen = (
        rng.integers(0, 10, len(rows)),
        rng.normal(1.5, 1, 1000)[rows] + rng.normal(0, 0.4, 2000),
    )
    grades = np.select([annotator == 0, annotator == 1], [3 - seen, seen - 1], seen).round().clip(0, 3)
    found = annotator_reliability(AnswerArrays(rows, rows * 0 - 1, grades, annotator, rows * np.nan), 10)
    assert found.flag.tolist() == ["reversed"] + [""] * 9
    assert found.weight[1] == 1


@pytest.mark.parametrize("evidence", ["none", "gold", "hint"])
def test_without_shared_candidates_only_gold_or_a_hint_can_tell(evidence):
    world, answers = voting_crowd(np.array(["honest"]), gold_share=0.1 if evidence == "gold" else 0)
    annotator = answers.left // 20 % 5
    answers = replace(
        answers, annotator=annotator, value=np.where(annotator, answers.value, 1 - answers.value)
    )
    found = annotator_reliability(answers, 5, world.features[:, 0] if evidence == "hint" else None)
    assert found.weight.tolist() == [1 if evidence == "none" else 0, 1, 1, 1, 1]


def test_the_way_round_that_votes_are_written_changes_nothing():
    answers = replace(voting_crowd(crowd_habits(20, BAD_HABITS), rounds=1)[1], shuffled=False)
    turn = answers.value == 0
    left, right = np.where(turn, (answers.right, answers.left), (answers.left, answers.right))
    winner_first = replace(answers, left=left, right=right, value=np.where(turn, 1, answers.value))
    found, again = annotator_reliability(answers, 20), annotator_reliability(winner_first, 20)
    assert again.fidelity == pytest.approx(found.fidelity)
    assert again.flag.tolist() == found.flag.tolist()
    assert again.weight.tolist() == found.weight.tolist()
    assert found.weight.min() == 0


def small_team(accuracies, seed):
    """Everyone votes on the same 252 pairs, and is right with their own chance."""
    rng = np.random.default_rng(seed)
    relevance = rng.normal(size=12 * 7)
    pairs = np.concatenate([np.triu_indices(7, 1) + np.array(7 * query) for query in range(12)], axis=1)
    left, right = np.tile(pairs, len(accuracies))
    annotator = np.arange(len(accuracies)).repeat(pairs.shape[1])
    is_right = rng.random(len(left)) < np.array(accuracies)[annotator]
    votes = 1.0 * ((relevance[left] > relevance[right]) == is_right)
    return relevance, AnswerArrays(left, right, votes, annotator, np.full(len(left), np.nan))


@pytest.mark.parametrize(
    "team",
    [
        (0.9, 0.9),
        (0.9, 0.9, 0.1),
        (0.9, 0.9, 0.5),
        (0.9, 0.9, 0.9, 0.1),
        (0.9, 0.9, 0.9, 0.1, 0.1),
        (0.9, 0.9, 0.9, 0.5, 0.1),
    ],
)
def test_a_small_team_flags_the_right_people(team):
    flags = [{0.9: "", 0.5: "random", 0.1: "reversed"}[accuracy] for accuracy in team]
    for seed in range(15):
        found = annotator_reliability(small_team(team, seed)[1], len(team))
        assert found.flag.tolist() == flags
        assert found.weight.tolist() == [0 if flag else 1 for flag in flags]
        assert found.fidelity[:2].min() > 0.7


@pytest.mark.parametrize("team", [(0.9, 0.1), (0.9, 0.5), (0.9, 0.9, 0.1, 0.1)])
def test_an_evenly_split_team_is_told_apart_only_by_gold_or_a_hint(team):
    for seed in range(10):
        relevance, answers = small_team(team, seed)
        found = annotator_reliability(answers, len(team))
        assert np.isnan(found.fidelity).all()
        assert found.weight.min() == 1
        truth = 1.0 * (relevance[answers.left] > relevance[answers.right])
        gold = replace(answers, gold=np.where(answers.left % 7 == 0, truth, np.nan))
        for found in (
            annotator_reliability(gold, len(team)),
            annotator_reliability(answers, len(team), relevance),
        ):
            assert found.weight.tolist() == [accuracy == 0.9 for accuracy in team]


def test_nobody_is_singled_out_of_a_crowd_that_is_all_noise():
    assert annotator_reliability(voting_crowd(np.full(5, "random"))[1], 5).weight.tolist() == [1] * 5


def test_few_answers_leave_a_wide_interval():
    _, answers = voting_crowd(crowd_habits(3, ()))
    answers.annotator[:3], answers.annotator[3:500] = 3, -1
    found = annotator_reliability(answers, 5)
    width = found.high - found.low
    assert width[3] > 2 * width[0]
    assert found.weight[4] == 1
