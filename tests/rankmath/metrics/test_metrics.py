import itertools

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, ndcg_score

from rankmath import groups
from rankmath.metrics import fusion, measures
from rankmath.metrics.trec import trec_measures
from rankmath.ties import mean_ranks

quick = settings(max_examples=40, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32 - 1)


def random_lists(seed, longest=40, score_levels=None):
    rng = np.random.default_rng(seed)
    offsets = groups.offsets_of(rng.integers(0, longest + 1, 6))
    scores = rng.integers(0, score_levels or rng.choice([2, 10, 10**6]), offsets[-1]).astype(float)
    return scores, rng.choice([0.0, 0, 0, 1, 2, 3], offsets[-1]), offsets


def each_query(offsets):
    return enumerate(itertools.starmap(slice, itertools.pairwise(offsets)))


def one_query(metric, scores, grades, *args):
    return metric(np.array(scores, float), np.array(grades, float), np.array([0, len(scores)]), *args)[0]


@pytest.mark.parametrize(
    ("scores", "grades", "expected"),
    [
        ([1.2, 0.5, -0.2], [3, 2, 0], 1),
        ([0.3, 0.9, 0.0], [3, 2, 0], 0.833991),
        ([1, 1, 1], [3, 2, 0], 0.798748),
        ([4, 3, 2, 1], [0, 0, 0, 1], 0.430677),
        ([-7, -5, np.inf, -np.inf], [0, 0, 0, 1], 0.430677),
        ([1, np.nan, np.nan, np.nan], [0, 0, 0, 3], 0),
        ([1, np.nan], [1, 2], 0.275412),
        ([4, 3, 9, 2, 1], [0, -2, np.nan, 0, 1], 0.430677),
    ],
)
def test_reference_ndcg(scores, grades, expected):
    assert one_query(measures.ndcg, scores, grades) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("grades", [[], [2], [0, 0], [2, 2, np.nan], [np.nan, np.nan], [0, -1]])
def test_a_query_with_nothing_to_order_has_no_ndcg(grades):
    assert np.isnan(one_query(measures.ndcg, range(len(grades)), grades))


@quick
@given(seeds, st.sampled_from([1, 3, 10, 100, None]))
def test_ndcg_matches_scikit_learn(seed, k):
    scores, grades, offsets = random_lists(seed)
    found = measures.ndcg(scores, grades, offsets, k)
    for query, rows in each_query(offsets):
        ordered = len(set(grades[rows])) > 1
        expected = ndcg_score([2 ** grades[rows] - 1], [scores[rows]], k=k) if ordered else np.nan
        assert found[query] == pytest.approx(expected, nan_ok=True)


@quick
@given(seeds)
def test_average_precision_matches_scikit_learn(seed):
    scores, grades, offsets = random_lists(seed, score_levels=10**12)
    found = measures.average_precision(scores, grades, offsets)
    for query, rows in each_query(offsets):
        if grades[rows].any():
            assert found[query] == pytest.approx(average_precision_score(grades[rows] >= 1, scores[rows]))


@quick
@given(seeds)
def test_ties_are_averaged_over_every_order(seed):
    scores, grades, offsets = random_lists(seed, longest=5, score_levels=3)
    found = np.transpose(
        [
            measures.average_precision(scores, grades, offsets),
            measures.reciprocal_rank(scores, grades, offsets),
            measures.precision(scores, grades, offsets, 2),
            measures.recall(scores, grades, offsets, 2),
        ]
    )
    for query, rows in each_query(offsets):
        if not grades[rows].any():
            assert np.isnan(found[query]).all()
            continue
        values = []
        for order in itertools.permutations(range(rows.start, rows.stop)):
            hit = grades[sorted(order, key=lambda row: -scores[row])] >= 1
            ranks = np.flatnonzero(hit) + 1
            precisions = np.arange(1, len(ranks) + 1) / ranks
            values.append([precisions.mean(), 1 / ranks[0], hit[:2].mean(), hit[:2].sum() / hit.sum()])
        assert found[query] == pytest.approx(np.mean(values, axis=0))


@quick
@given(seeds)
def test_row_order_and_a_constant_change_nothing(seed):
    scores, grades, offsets = random_lists(seed)
    query = groups.query_of_rows(offsets)
    order = np.argsort(query + np.random.default_rng(seed).random(len(query)))
    for metric in (measures.ndcg, measures.average_precision, measures.reciprocal_rank, measures.precision):
        moved = metric(scores[order] + 7 * query, grades[order], offsets)
        np.testing.assert_allclose(moved, metric(scores, grades, offsets))


@quick
@given(seeds, st.sampled_from([1, 10]))
def test_a_constant_ranking_scores_what_chance_scores(seed, k):
    scores, grades, offsets = random_lists(seed)
    grades[::3] = np.nan
    for constant in (0.0, -np.inf):
        found = measures.ndcg(np.full(len(scores), constant), grades, offsets, k)
        np.testing.assert_allclose(found, measures.chance_ndcg(grades, offsets, k))


@quick
@given(seeds)
def test_an_omitted_candidate_earns_what_a_useless_one_in_last_place_would(seed):
    scores, grades, offsets = random_lists(seed)
    scores[::3] = np.nan
    relevant = groups.sums(grades >= 1, offsets)
    found = groups.sums((grades >= 1) & ~np.isnan(scores), offsets)
    useless = (measures.missing_last(scores), np.where(np.isnan(scores), 0, grades), offsets)
    some = relevant > 0
    for metric, share in (
        (measures.reciprocal_rank, 1),
        (measures.average_precision, found[some] / relevant[some]),
    ):
        expected = np.nan_to_num(metric(*useless))[some] * share
        np.testing.assert_allclose(metric(scores, grades, offsets)[some], expected)


@pytest.mark.parametrize("metric", ["ndcg", "average_precision", "reciprocal_rank", "precision", "recall"])
def test_an_omitted_query_scores_0(metric):
    assert one_query(getattr(measures, metric), [np.nan] * 3, [2, 1, 0]) == 0


def test_judged_share_is_of_what_a_ranking_returns():
    assert one_query(measures.judged_share, [2, 1, np.nan, np.nan], [np.nan, 1, 0, 2]) == 0.5
    assert np.isnan(one_query(measures.judged_share, [np.nan, np.nan], [1, 0]))


def test_judged_share_looks_at_the_top_of_the_whole_list():
    assert one_query(measures.judged_share, [4, 3, 3, 1], [np.nan, 1, np.nan, 2], 2) == 0.25


@quick
@given(seeds, st.sampled_from([1, 2]))
def test_trec_mode_matches_trec_eval(seed, level):
    scores, grades, offsets = random_lists(seed)
    rng = np.random.default_rng(seed)
    scores[rng.random(len(scores)) < 0.2] = np.nan
    grades[rng.random(len(scores)) < 0.2] = np.nan
    doc_order = rng.permutation(len(scores))

    def table(values, kind):
        lists = {
            str(query): {
                f"{d:04}": kind(v) for d, v in zip(doc_order[rows], values[rows], strict=True) if v == v
            }
            for query, rows in each_query(offsets)
        }
        return {query: entries for query, entries in lists.items() if entries}

    names = {"ndcg_cut.10", "map", "recip_rank", "P.10", "recall.10"}
    expected = pytrec_eval.RelevanceEvaluator(table(grades, int), names, level).evaluate(table(scores, float))
    for name, values in trec_measures(scores, grades, offsets, doc_order, 10, level).items():
        counted = {str(query): value for query, value in enumerate(values) if value == value}
        assert counted == pytest.approx({query: row[name] for query, row in expected.items()})


def test_tied_rows_share_their_ranks():
    ranks = mean_ranks(np.array([5, np.nan, 5, 9, 1, 2]), np.array([0, 4, 4, 6]))
    assert ranks.tolist() == [2.5, 4, 2.5, 1, 2, 1]


def test_fusion_sums_reciprocal_ranks_and_skips_what_a_leg_omits():
    legs = np.array([[3, 1], [2, np.nan], [1, 2]])
    fused = fusion.reciprocal_rank_fusion(legs, np.array([0, 3]))
    assert fused == pytest.approx([1 / 61 + 1 / 62, 1 / 62, 1 / 63 + 1 / 61])


def test_the_best_feature_may_point_down():
    noise, grades, offsets = random_lists(1)
    best, other = fusion.best_features(np.column_stack([noise, -grades]), grades, offsets)
    assert best == (1, -1, pytest.approx(1))
    assert other.ndcg < 1
    assert fusion.best_features(noise[:, None], grades * 0, offsets) == []
