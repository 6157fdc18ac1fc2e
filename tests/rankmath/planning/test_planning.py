import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rankmath import groups, vote_pairs
from rankmath.pairs import Pairs
from rankmath.planning import guided, tournament
from rankmath.planning.design import Design
from rankmath.planning.pair_draws import NO_PAIRS, pair_keys, random_pairs


def lists(sizes, width=5, seed=0):
    offsets = groups.offsets_of(sizes)
    features = np.random.default_rng(seed).normal(size=(offsets[-1], width)).astype(np.float32)
    return guided.planner_inputs(features, offsets), offsets


def votes_by(scores, pairs):
    return vote_pairs(pairs[:, 0], pairs[:, 1], scores[pairs[:, 0]] > scores[pairs[:, 1]])


def test_a_gain_is_the_fall_in_variance_that_the_answer_brings():
    rng = np.random.default_rng(0)
    differences, information, targets = (
        rng.normal(size=(30, 4)),
        rng.uniform(0.1, 0.25, 30),
        rng.normal(size=(9, 4)),
    )
    precision, matters = np.eye(4), targets.T @ targets
    design = Design(differences, information, np.linalg.inv(precision), matters)
    for chosen in (3, 7, 3, 20):
        before = np.trace(matters @ np.linalg.inv(precision))
        precision = precision + information[chosen] * np.outer(differences[chosen], differences[chosen])
        assert design.gains()[chosen] == pytest.approx(
            before - np.trace(matters @ np.linalg.inv(precision)), 1e-3
        )
        design.take(chosen)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=8), st.booleans(), st.integers(0, 99))
def test_a_plan_keeps_within_queries_and_off_what_is_closed(sizes, grading, seed):
    inputs, offsets = lists(sizes, seed=seed)
    rng = np.random.default_rng(seed)
    pending, barred = np.array_split(random_pairs(offsets, 4, NO_PAIRS, rng), 2)
    plan = guided.plan_pairs(
        inputs, offsets, Pairs.empty(), 12, pending=pending, barred=barred, grading=grading, seed=seed
    )
    query, closed = groups.query_of_rows(offsets)[plan], np.concatenate([pending, barred])
    assert np.all(query[:, 0] == query[:, 1]) and np.all(plan[:, 0] != plan[:, 1])
    assert np.count_nonzero(np.diff(query[:, 0], prepend=-1)) == len(np.unique(query))
    assert len(np.unique(pair_keys(plan))) == len(plan)
    assert not np.isin(pair_keys(plan), pair_keys(closed)).any()
    if grading:
        assert len(np.unique(plan)) == plan.size and not np.isin(plan, closed).any()
    else:
        assert len(plan) == min(12, sum(n * (n - 1) // 2 for n in sizes) - len(closed))


def test_features_that_never_vary_still_give_a_plan():
    offsets = groups.offsets_of([6] * 5)
    inputs = guided.planner_inputs(np.full((30, 2), [1, np.nan], np.float32), offsets)
    assert len(guided.plan_pairs(inputs, offsets, Pairs.empty(), 10)) == 10


def test_many_features_keep_their_main_directions():
    rng = np.random.default_rng(0)
    features = (rng.normal(size=(400, 3)) @ rng.normal(size=(3, 300))).astype(np.float32)
    inputs = guided.planner_inputs(features, groups.offsets_of([400]))
    assert inputs.shape[1] < 100
    assert np.sum(inputs**2) / len(inputs) == pytest.approx(300, rel=0.02)


def test_pairs_come_from_the_top_of_the_imported_order_and_then_of_the_answers():
    inputs, offsets = lists([50] * 40)
    imported, truth = inputs[:, 0], -inputs[:, 0]
    votes = votes_by(truth, random_pairs(offsets, 600, NO_PAIRS, np.random.default_rng(0)))
    for answered, order in ((Pairs.empty(), imported), (votes, truth)):
        plan = guided.plan_pairs(inputs, offsets, answered, 60, lean=imported)
        assert np.median(groups.ranks(order, offsets)[plan].min(axis=1)) < 6


def test_pairs_that_are_out_already_turn_the_plan_to_what_they_leave_open():
    offsets = groups.offsets_of([2] * 400)
    inputs = np.zeros((800, 2), np.float32)
    inputs[:400:2, 0] = inputs[400::2, 1] = 10
    pending = np.arange(200).reshape(-1, 2)
    plan = guided.plan_pairs(inputs, offsets, Pairs.empty(), 40, pending=pending)
    assert np.mean(plan[:, 0] >= 400) > 0.85


def test_a_second_opinion_is_asked_where_new_pairs_teach_nothing():
    offsets = groups.offsets_of([2] * 30)
    inputs = np.zeros((60, 1), np.float32)
    inputs[0] = 3
    plan = guided.plan_pairs(inputs, offsets, vote_pairs([0], [1], [1.0]), 3)
    assert sorted(plan[0]) == [0, 1]


def test_a_large_project_is_sampled_with_its_judged_queries_first():
    sizes, answers = np.full(50_000, 20), np.zeros(50_000, int)
    answers[::100] = 3
    chosen = guided.queries_to_read(sizes, answers)
    assert chosen[::100].all()
    assert sizes[chosen].sum() == 500 * 20 + guided.OTHER_ROWS


@pytest.mark.parametrize("seed", range(20))
def test_connecting_pairs_are_new_and_just_enough(seed):
    rng = np.random.default_rng(seed)
    asked = rng.permutation(np.column_stack(np.triu_indices(12, 1)))[: rng.integers(0, 12)]
    linked = asked[::2]
    added = tournament.connecting_pairs(12, linked, asked, rng)

    def components(pairs):
        return connected_components(coo_array((np.ones(len(pairs)), pairs.T), shape=(12, 12)), False)[0]

    assert components(np.concatenate([linked, added])) == 1
    assert len(added) == components(linked) - 1
    assert not set(map(tuple, added)) & set(map(tuple, asked))


def test_a_tournament_compares_its_leaders_most():
    rng, strength = np.random.default_rng(0), np.arange(20.0)
    asked = tournament.next_comparisons(20, Pairs.empty(), NO_PAIRS, 40, rng)
    assert np.bincount(asked.ravel(), minlength=20).min() >= 3
    more = tournament.next_comparisons(20, votes_by(strength, asked), asked, 20, rng)
    assert not np.isin(pair_keys(more), pair_keys(asked)).any()
    assert np.mean(more >= 10) > 0.7


def test_a_pool_leans_to_the_top_and_reaches_the_tail():
    pools = np.array(
        [tournament.pool_order(np.arange(1.0, 201), np.random.default_rng(s))[:20] for s in range(30)]
    )
    assert np.mean(pools < 10) > 0.3
    assert np.mean(pools >= 50) > 0.1
