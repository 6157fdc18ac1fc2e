import tracemalloc
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankmath import groups
from rankmath.fitting import soft_targets
from rankmath.fitting.pair_sampling import even_limit
from rankmath.fitting.soft_targets import TooManyPairs, grade_pairs, mean_grades, vote_pairs
from rankmath.pairs import weigh_queries


def one_grade_each(grades, sizes=None, **options):
    offsets = groups.offsets_of(sizes or [len(grades)])
    return grade_pairs(np.arange(len(grades)), np.array(grades, float), offsets, **options)


def test_votes_a_a_tie_b():
    pairs = vote_pairs([0, 1, 0, 1], [1, 0, 1, 0], [1, 0, 0.5, 1])
    assert (pairs.a, pairs.b, pairs.target, pairs.weight) == (0, 1, 0.625, 4)


def test_votes_are_weighted_and_a_vote_without_weight_makes_no_pair():
    pairs = vote_pairs([0, 0, 2], [1, 1, 3], [1, 0.25, 1], [3, 1, 0])
    assert (pairs.target.tolist(), pairs.weight.tolist()) == ([0.8125], [4])


def test_ties_train_and_nothing_is_inferred_through_them():
    pairs = vote_pairs([0, 1], [1, 2], [0.5, 1])
    assert list(zip(pairs.a, pairs.b, pairs.target, strict=True)) == [(0, 1, 0.5), (1, 2, 1)]


def test_grades_3_and_1_against_1_and_2():
    pairs = grade_pairs(np.array([0, 0, 1, 1]), np.array([3, 1, 1, 2]), np.array([0, 2]))
    assert (pairs.a, pairs.b, pairs.target, pairs.weight) == (0, 1, 0.625, 4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.lists(st.lists(st.sampled_from([0, 1, 1.5, 3]), max_size=3), max_size=6), min_size=1, max_size=4
    ),
    st.booleans(),
)
def test_grade_pairs_match_their_definition(queries, include_equal):
    received = [grades for query in queries for grades in query]
    offsets = groups.offsets_of([len(query) for query in queries])
    expected = {}
    for start, query in zip(offsets, queries, strict=False):
        own = [
            (a, b)
            for a, b in combinations(range(start, start + len(query)), 2)
            if received[a] and received[b] and (include_equal or len({*received[a], *received[b]}) > 1)
        ]
        for a, b in own:
            target = np.mean([(x > y) + (x == y) / 2 for x, y in product(received[a], received[b])])
            expected[a, b] = pytest.approx((target, sum(map(len, query)) / len(own)), abs=1e-7)
    rows = np.repeat(np.arange(len(received)), [len(grades) for grades in received])
    pairs = grade_pairs(
        rows, np.concatenate([[], *received]), offsets, include_equal=include_equal, selection="all"
    )
    found = {
        (min(a, b), max(a, b)): (target if a < b else 1 - target, weight)
        for a, b, target, weight in zip(pairs.a, pairs.b, pairs.target, pairs.weight, strict=True)
    }
    assert len(found) == len(pairs)
    assert found == expected


def test_a_sample_keeps_each_gap_and_its_share_of_the_weight():
    grades = np.repeat([0, 1, 2, 4], [150, 40, 9, 1])
    everything, sample = one_grade_each(grades, selection="all"), one_grade_each(grades, limit=60)

    def weight_by_gap(pairs):
        return np.bincount(grades[pairs.a] - grades[pairs.b], pairs.weight)

    assert len(set(zip(sample.a, sample.b, strict=True))) == len(sample) == 60
    assert weight_by_gap(sample) == pytest.approx(weight_by_gap(everything))


@pytest.mark.parametrize("limit", [1, 2, 7])
def test_no_query_exceeds_the_limit(limit):
    pairs = one_grade_each([0, 1, 2, 3, 4] * 4, sizes=[10, 0, 10], limit=limit)
    assert np.bincount(pairs.queries(np.array([0, 10, 10, 20]))).tolist() == [limit, 0, limit]


def test_hard_pairs_are_those_the_scores_get_wrong():
    pairs = one_grade_each([3, 2, 1, 0], selection="hard", limit=2, scores=np.array([9.0, 1, 2, 3]))
    assert (1, 3) in zip(pairs.a, pairs.b, strict=True)
    assert len(pairs) == 2
    assert 0 not in pairs.a


def test_long_lists_are_sampled_in_little_memory():
    tracemalloc.start()
    pairs = one_grade_each(np.random.default_rng(0).random(20_000), sizes=[5000] * 4, limit=2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(pairs) == 8000
    assert peak < 20e6


def test_chunks_of_queries_give_the_same_pairs(monkeypatch):
    grades = np.random.default_rng(0).integers(0, 4, 60)
    whole = one_grade_each(grades, sizes=[10, 20, 0, 1, 29], selection="all")
    monkeypatch.setattr(soft_targets, "_PAIRS_PER_CHUNK", 40)
    chunked = one_grade_each(grades, sizes=[10, 20, 0, 1, 29], selection="all")
    assert np.array_equal([whole.a, whole.b, whole.weight], [chunked.a, chunked.b, chunked.weight])


def test_too_many_pairs_are_refused():
    with pytest.raises(TooManyPairs, match="stratified sample"):
        one_grade_each(np.arange(10_000), selection="all")


def test_even_limit_cuts_only_the_longest_lists():
    assert even_limit(np.array([5, 100, 1000]), 205) == 100
    assert even_limit(np.array([5, 100, 1000]), 105) == 50
    assert even_limit(np.array([5, 100]), 105) == 100


@pytest.mark.parametrize(("weighting", "totals"), [("answers", [2, 4]), ("equal", [3, 3]), ("pairs", [4, 2])])
def test_query_weightings_keep_the_total(weighting, totals):
    offsets = np.array([0, 3, 3, 5])
    pairs = weigh_queries(vote_pairs([0, 1, 3], [1, 2, 4], [1, 1, 1], [1, 1, 4]), offsets, weighting)
    assert np.bincount(pairs.queries(offsets), pairs.weight)[[0, 2]] == pytest.approx(totals)


def test_mean_grades_leave_the_unjudged_out():
    assert np.array_equal(
        mean_grades(np.array([0, 0, 2]), np.array([1, 2, 0]), 3), [1.5, np.nan, 0], equal_nan=True
    )
