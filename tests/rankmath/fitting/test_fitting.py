import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import rankmath
from rankmath import groups
from rankmath.fitting import selection, trials
from rankmath.fitting.boosting import TreeLearner
from rankmath.fitting.cross_validation import fold_masks
from rankmath.fitting.kinds import KINDS
from rankmath.metrics import measures
from rankmath.planning.posterior import ranknet_loss
from tests.rankmath.graded import graded

TRAIN, TEST = graded(queries=25), graded(seed=1)


def held_out_ndcg(ranker, test=TEST):
    return np.nanmean(measures.ndcg(ranker.predict(test.features, test.offsets), test.grades, test.offsets))


@cache
def fitted(kind):
    return rankmath.fit(TRAIN.features, TRAIN.offsets, grades=TRAIN.grades, kind=kind, scaling="query")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_learns_and_survives_json(kind):
    ranker = fitted(kind).ranker
    restored = rankmath.Ranker.from_json(ranker.to_json())
    assert fitted(kind).converged
    assert held_out_ndcg(ranker) > 0.9
    assert np.array_equal(*(r.predict(TEST.features, TEST.offsets) for r in (ranker, restored)))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_learns_from_preferences_alone_and_repeats_itself(kind):
    votes = TRAIN.pairs.take(slice(None, None, 4))
    fits = [
        rankmath.fit(TRAIN.features, TRAIN.offsets, pairs=votes, kind=kind, scaling="fixed") for _ in "12"
    ]
    assert held_out_ndcg(fits[0].ranker) > 0.88
    assert fits[0].ranker.to_json() == fits[1].ranker.to_json()


@pytest.mark.parametrize("kind", KINDS)
def test_score_gaps_are_log_odds(kind):
    scores, loss = fitted(kind).ranker.predict(TEST.features, TEST.offsets), ranknet_loss(TEST)
    assert loss(scores).value < min(loss(scores * 3).value, loss(scores / 3).value)


@pytest.mark.parametrize(
    ("kind", "tolerance"), [("ranknet", 1e-5), ("lambdamart", 1e-5), ("ranknet-mlp", 0.2)]
)
def test_explanations_add_up_to_the_score(kind, tolerance):
    ranker = fitted(kind).ranker
    parts = ranker.explain(TEST.features, TEST.offsets)
    assert np.ptp(ranker.predict(TEST.features, TEST.offsets) - parts.sum(axis=1)) < tolerance
    assert parts.std(axis=0).argmax() == 0


@pytest.mark.parametrize("kind", ["ranknet", "ranknet-mlp", "lambdamart"])
def test_row_order_neither_changes_a_score_nor_breaks_a_tie(kind):
    features, order = np.tile(TEST.features[:5], (7, 1)), np.random.default_rng(0).permutation(35)
    scores = fitted(kind).ranker.predict(features)
    assert np.array_equal(scores, np.tile(scores[:5], 7))
    assert np.array_equal(fitted(kind).ranker.predict(features[order]), scores[order])


def test_our_trees_score_as_lightgbm_does():
    learner = TreeLearner(ranknet_loss)
    # With each query twice, the bins are the same whether one copy is held out or is not there.
    few = graded(queries=4)
    twice, second = few.take(np.tile(np.arange(4), 2)), np.arange(8) >= 4
    (path,) = learner.paths(twice, [second], [12, 24])
    ours = learner.fit(few, 24, lambda share: None).scorer.score(few.features)
    assert ours.std() > 0.1
    assert ours == pytest.approx(list(path)[-1])


def test_folds_share_their_bins_but_not_their_labels():
    learner, held = TreeLearner(ranknet_loss), np.arange(25) % 5 == 0
    target = np.where(held[TRAIN.pair_queries], 1 - TRAIN.pairs.target, TRAIN.pairs.target)
    reversed_ = replace(TRAIN, pairs=replace(TRAIN.pairs, target=target))
    first, second = ([*map(next, learner.paths(data, [held, ~held], [12]))] for data in (TRAIN, reversed_))
    assert np.array_equal(first[0], second[0])
    assert np.corrcoef(first[1], second[1])[0, 1] < -0.9


def test_trees_take_turns_with_the_pairs_of_long_lists():
    data, seen = graded(queries=6, candidates=60), []
    learner = TreeLearner(lambda share: seen.append(share) or ranknet_loss(share))
    fitted = learner.fit(data, 40, lambda share: None)
    assert len(seen) > 2
    assert sum(len(share.pairs) for share in seen) == len(data.pairs)
    zeros = np.zeros(len(data.grades))
    forces = np.mean([ranknet_loss(share)(zeros).lambdas for share in seen], axis=0)
    assert forces == pytest.approx(ranknet_loss(data)(zeros).lambdas, abs=1e-6)
    final = ranknet_loss(data)(fitted.scorer.score(data.features)).value / data.pairs.weight.sum()
    assert fitted.curve[-1] == pytest.approx(final, rel=0.1)


def test_auto_keeps_the_linear_model_where_it_is_enough():
    fit = rankmath.fit(TRAIN.features, TRAIN.offsets, grades=TRAIN.grades)
    assert [(m["kind"], m["within_query"]) for m in fit.members] == [("ranknet", False)]
    assert len(fit.tried) == 7
    assert sum(tried["chosen"] for tried in fit.tried) == 1


def test_auto_tries_only_the_linear_model_on_very_few_answers():
    few = graded(queries=15)
    fit = rankmath.fit(few.features, few.offsets, grades=few.grades)
    assert [tried["kinds"] for tried in fit.tried] == [["ranknet"]] * 2


@pytest.mark.parametrize("for_export", [False, True])
def test_auto_leaves_the_linear_model_where_it_fails(for_export):
    train, test = (graded(seed=seed, quality=lambda x: -2 * np.abs(x[:, 0])) for seed in (0, 1))
    fit = rankmath.fit(
        train.features, train.offsets, grades=train.grades, scaling="fixed", for_export=for_export
    )
    assert held_out_ndcg(fit.ranker, test) > 0.88
    if for_export:
        (member,) = fit.ranker.members
        assert member.scaling.is_affine
        assert member.scorer.name == "trees"
    else:
        assert fit.members[0]["kind"] == "ranknet"  # the answers are few


@pytest.mark.parametrize(("gain", "within_query"), [(0.001, False), (0.05, True)])
def test_trees_scale_within_the_query_only_for_a_clear_gain(gain, within_query):
    def option(kind, scope, ndcg):
        result = trials.TrialResult(trials.Trial(kind, scope), 1, 1, np.zeros(0), [])
        return selection.Option((result,), 1, np.full(20, ndcg), np.zeros(20))

    options = [
        option("ranknet", "fixed", 0.4),
        option("ranknet-trees", "fixed", 0.7),
        option("lambdamart", "both", 0.7 + gain + np.tile([0.1, -0.1], 10)),
    ]
    assert selection._best(options, simplest=options[0]) is options[2 if within_query else 1]


def test_few_answers_and_many_features_keep_a_heavy_penalty():
    for seed in range(5):
        data = graded(queries=30, candidates=2, features=100, seed=seed)
        fit = rankmath.fit(data.features, data.offsets, grades=data.grades, kind="ranknet", scaling="fixed")
        assert fit.members[0]["setting"] >= 30


def test_grades_on_a_long_scale_do_not_overflow():
    fit = rankmath.fit(TRAIN.features, TRAIN.offsets, grades=TRAIN.grades * 60, kind="lambdarank")
    assert held_out_ndcg(fit.ranker) > 0.9


def test_scaling_within_the_query_is_taken_where_queries_differ_in_scale():
    stretch = np.exp(np.random.default_rng(0).normal(0, 1.5, (25, 4)))
    features = TRAIN.features * groups.spread(stretch, TRAIN.offsets)
    assert rankmath.fit(features, TRAIN.offsets, grades=TRAIN.grades, kind="ranknet").ranker.within_query


def test_unjudged_candidates_count_in_their_querys_scaling():
    data = replace(TRAIN, pairs=TRAIN.pairs.take(slice(5)), grades=np.full(len(TRAIN.grades), np.nan))
    scaling, inputs = trials.scale(data, trials.Trial("ranknet", "query"), trials.Settings())
    assert np.array_equal(inputs.features, scaling.apply(data.features, data.offsets)[data.judged_rows])


def test_twins_share_a_fold_and_each_query_is_held_out_once():
    masks = np.array(fold_masks(replace(TRAIN, twins=np.arange(25) % 8), seed=0))
    assert masks.sum(axis=0).tolist() == [1] * 25
    assert np.array_equal(masks.argmax(axis=0), np.resize(masks.argmax(axis=0)[:8], 25))


def test_large_data_is_validated_on_a_sample(monkeypatch):
    monkeypatch.setattr(trials, "_NONLINEAR_ROWS", 400)
    data = graded(queries=100)
    fit = rankmath.fit(data.features, data.offsets, grades=data.grades, kind="lambdamart", scaling="fixed")
    assert fit.validation_queries == 7
    assert held_out_ndcg(fit.ranker) > 0.9


@pytest.mark.parametrize("kind", [*KINDS, "auto"])
@pytest.mark.parametrize("queries", [1, 2])
@pytest.mark.parametrize("values", [[1.0, 0.0], [7.0, 7.0], [np.nan, np.nan]])
def test_the_least_data_still_fits(kind, queries, values):
    features, offsets = np.tile(values, queries)[:, None], np.arange(queries + 1) * 2
    fit = rankmath.fit(features, offsets, grades=np.tile([1, 0], queries), kind=kind)
    first, second = rankmath.Ranker.from_json(fit.ranker.to_json()).predict(features[:2])
    assert first > second if values[0] == 1 else first == second


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grades": np.zeros(300)}, "Nothing to learn"),
        ({"grades": np.zeros(3)}, "one grade for each row"),
        ({"offsets": [0, 5]}, "offsets must rise"),
        ({"features": np.full((300, 2), np.inf)}, "finite"),
        ({"pairs": rankmath.vote_pairs([0], [50], [1])}, "same query"),
        ({"pairs": rankmath.vote_pairs([0], [1], [2])}, "between 0 and 1"),
        ({"kind": "forest"}, "no kind of model"),
        ({"for_export": True, "scaling": "query"}, "cannot standardise"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        rankmath.fit(
            **{"features": TRAIN.features, "offsets": TRAIN.offsets, "grades": TRAIN.grades} | change
        )


def test_importing_rankmath_loads_no_heavy_library():
    code = "import sys, rankmath; print(*{'scipy', 'lightgbm', 'django'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_the_manuals_example_runs():
    manual = (Path(__file__).parents[3] / "docs" / "models.md").read_text()
    names = {}
    exec(manual.split("```python")[1].split("```")[0], names)
    assert names["scores"][0] > names["scores"][1]
