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


def test_a_file_that_puts_the_winner_on_the_left_is_not_a_habit():
    _, answers = voting_crowd(crowd_habits(5, ()))
    turn = (answers.annotator == 0) & (answers.value == 0)
    left, right = np.where(turn, (answers.right, answers.left), (answers.left, answers.right))
    kept = (answers.annotator != 0) | (answers.value != 0.5)
    columns = (left, right, np.where(turn, 1, answers.value), answers.annotator, answers.gold)
    assert annotator_reliability(AnswerArrays(*(column[kept] for column in columns)), 5).weight[0] == 1


def test_nobody_is_singled_out_of_a_crowd_that_is_all_noise():
    assert annotator_reliability(voting_crowd(np.full(5, "random"))[1], 5).weight.tolist() == [1] * 5


def test_few_answers_leave_a_wide_interval():
    _, answers = voting_crowd(crowd_habits(3, ()))
    answers.annotator[:3], answers.annotator[3:500] = 3, -1
    found = annotator_reliability(answers, 5)
    width = found.high - found.low
    assert width[3] > 2 * width[0]
    assert found.weight[4] == 1
