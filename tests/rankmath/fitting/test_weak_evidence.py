from dataclasses import replace

import numpy as np
import pytest

import rankmath
from rankmath import groups
from rankmath.fitting import trust
from rankmath.fitting.kinds import Settings
from rankmath.fitting.losses import RankNet
from rankmath.fitting.refitting import refit_scores
from rankmath.fitting.sources import CurrentRanking
from rankmath.metrics import measures
from rankmath.pairs import Pairs
from rankmath.planning.pair_draws import random_pairs
from rankmath.ties import mean_ranks
from tests.rankmath.graded import graded


def quality(x):
    return x[:, :12].sum(axis=1) / 3


TRAIN, TEST = (graded(120, 10, 24, seed, quality) for seed in (0, 1))


def votes(scores, count, seed=0, data=TRAIN):
    rng = np.random.default_rng(seed)
    a, b = random_pairs(data.offsets, count, np.empty((0, 2), int), rng).T
    return rankmath.vote_pairs(a, b, scores[a] - scores[b] + rng.normal(0, 0.6, len(a)) > 0)


def judge(scores, name="judge", seed=1):
    return rankmath.Preferences(name, "judge", votes(scores, 1200, seed), np.full(len(scores), np.nan))


def fit(answers=60, features=TRAIN.features, kind="ranknet", **more):
    pairs = votes(TRAIN.grades, answers) if answers else Pairs.empty()
    return rankmath.fit(features, TRAIN.offsets, pairs=pairs, kind=kind, **more)


def ndcg(found, features=TEST.features):
    return np.nanmean(measures.ndcg(found.ranker.predict(features, TEST.offsets), TEST.grades, TEST.offsets))


def shares(found):
    return {one["name"]: one["share"] for one in found.evidence}


def with_ranks(data, sign=1):
    return np.column_stack(
        [data.features, mean_ranks(sign * data.grades + data.features[:, -1], data.offsets)]
    )


@pytest.mark.parametrize("kind", ["ranknet", "ranknet-mlp", "ranknet-trees", "lambdamart"])
def test_a_good_current_ranking_lifts_every_kind(kind):
    features, unseen = with_ranks(TRAIN), with_ranks(TEST)
    alone = fit(30, features, kind, scaling="fixed")
    started = fit(30, features, kind, scaling="fixed", current=-features[:, -1])
    assert ndcg(started, unseen) > ndcg(alone, unseen)
    assert started.evidence[1]["feature"] == "f25"
    assert sum(shares(started).values()) == pytest.approx(1)


def test_a_reversed_ranking_leaves_the_very_model_of_people():
    features = with_ranks(TRAIN, -1)
    started = fit(features=features, current=-features[:, -1])
    assert started.ranker.to_json() == fit(features=features).ranker.to_json()
    assert started.lead.low > 0


def test_without_the_rankings_feature_a_list_is_ordered_by_the_rest():
    features, unseen = with_ranks(TRAIN), with_ranks(TEST)
    unseen[:, -1] = np.nan
    started = fit(features=features, current=-features[:, -1])
    assert shares(started)["current ranking"] > 0
    assert ndcg(started, unseen) >= ndcg(fit(features=features), unseen)


def test_a_candidate_that_the_ranking_omits_starts_at_the_bottom():
    features = with_ranks(TRAIN)
    features[features[:, -1] > 6, -1] = np.nan
    start = fit(features=features, current=-features[:, -1]).ranker.members[1]
    scores = start.scorer.score(start.scaling.apply(features, TRAIN.offsets))
    omitted = np.isnan(features[:, -1])
    assert scores[omitted].max() < scores[~omitted].min()


def test_a_ranking_that_no_feature_holds_is_imitated():
    started = fit(current=quality(TRAIN.features))
    assert started.evidence[1]["feature"] is None
    assert ndcg(started) > ndcg(fit()) + 0.02


def test_a_ranking_with_no_order_counts_for_nothing():
    for scores in (np.zeros(len(TRAIN.grades)), np.full(len(TRAIN.grades), np.nan)):
        assert shares(fit(current=scores)) == {"People": 1, "current ranking": 0}


def test_a_refit_keeps_each_parts_share_and_survives_having_no_queries_left():
    features, unseen = with_ranks(TRAIN), with_ranks(TEST)
    source, current = judge(TRAIN.grades), CurrentRanking("ours", -features[:, -1])
    found = fit(features=features, sources=[source], current=current.scores)
    data = replace(
        TRAIN, features=features, pairs=votes(TRAIN.grades, 60), sources=(source,), current=current
    )
    scores = refit_scores(data, found.evidence, Settings("ranknet"), unseen, TEST.offsets)
    both = (
        groups.centered(one, TEST.offsets) for one in (scores, found.ranker.predict(unseen, TEST.offsets))
    )
    assert np.corrcoef(*both)[0, 1] > 0.99
    nothing = data.take(np.zeros(data.query_count, bool))
    assert not refit_scores(nothing, found.evidence, Settings("ranknet"), unseen, TEST.offsets).any()


def test_people_tell_several_sources_apart():
    noise = np.random.default_rng(0).normal(size=len(TRAIN.grades))
    sources = [
        judge(-TRAIN.grades, "reversed"),
        judge(TRAIN.grades, "fair"),
        judge(noise, "random", 2),
        judge(3 * TRAIN.features[:, -1], "loves length", 3),
    ]
    found = fit(150, sources=sources)
    assert shares(found)["fair"] > 0.5
    assert shares(found)["reversed"] == 0
    assert max(shares(found)["random"], shares(found)["loves length"]) < 0.15
    assert ndcg(found) > ndcg(fit(300))


def test_a_source_is_not_trusted_for_remembering_the_judged_candidates():
    """The features say nothing, so only memory could make its model agree with people."""
    features = np.random.default_rng(5).normal(size=(len(TRAIN.grades), 8))
    source = rankmath.Preferences("judge", "judge", TRAIN.pairs, TRAIN.grades)
    found = fit(600, features, "ranknet-trees", scaling="fixed", sources=[source])
    assert found.evidence[1]["agreement"] == pytest.approx(0.5, abs=0.06)


def test_a_source_alone_gives_a_model():
    found = fit(0, sources=[judge(TRAIN.grades)], current=TRAIN.features[:, -1])
    assert shares(found) == {"People": 0, "judge": 1, "current ranking": 0}
    assert ndcg(found) > 0.95
    with pytest.raises(ValueError, match="Nothing to learn from"):
        fit(0, current=TRAIN.grades)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ranknet", "ranknet-mlp", "ranknet-trees"])
def test_for_export_the_parts_merge_into_one_scorer(kind):
    found = fit(kind=kind, for_export=True, sources=[judge(TRAIN.grades)], current=quality(TRAIN.features))
    (member,) = found.ranker.members
    assert member.scaling.is_affine
    assert shares(found)["People"] < 0.8
    assert ndcg(found) > ndcg(fit(kind=kind, for_export=True))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ranknet", "ranknet-mlp", "ranknet-trees"])
def test_merged_scorers_add_up(kind):
    first, second = (fit(n, kind=kind, for_export=True).ranker.members[0].scorer for n in (200, 300))
    inputs = TEST.features.astype(float)
    assert first.plus(second).score(inputs) == pytest.approx(first.score(inputs) + second.score(inputs))


@pytest.mark.parametrize("seed", range(5))
def test_trust_is_the_most_probable_choice_of_multiples(seed):
    from scipy.optimize import minimize

    rng = np.random.default_rng(seed)
    truth = groups.centered(TRAIN.grades, TRAIN.offsets)
    scores = truth[:, None] * [1, 0.7, -1] + rng.normal(size=(len(truth), 3))
    answers, priors = votes(TRAIN.grades, 200, seed), np.array([[0.4, 25], [0.1, 6], [0.1, 6]])
    loss = RankNet(answers, len(truth))

    def objective(multiples):
        return loss(scores @ multiples).value + priors[:, 1] @ (multiples - priors[:, 0]) ** 2 / 2

    best = minimize(objective, priors[:, 0], bounds=[(0, None)] * 3).x
    assert trust.trust(scores, answers, priors) == pytest.approx(best, abs=1e-3)


def test_slight_support_is_shrunk_again_and_strong_support_is_not():
    def settled(*multiples, proven=()):
        return trust.settled(np.array(multiples), np.isin(np.arange(len(multiples)), proven))

    assert settled(0.8, 0.4, 0.0) == pytest.approx([1.0, 0.2, 0.0])
    assert settled(0.9, 0.1) == pytest.approx([1.0, 0.0])
    assert settled(0.3, 0.2, 0.5) == pytest.approx([0.3, 0.2, 0.5])
    assert settled(0.6, 0.2, 0.4, proven=[1]) == pytest.approx([0.8, 0.2, 0.2])


def test_only_labels_that_side_with_people_are_borne_out():
    answers, noise = votes(TRAIN.grades, 50), np.random.default_rng(0).normal(size=len(TRAIN.grades))
    assert trust.is_borne_out(TRAIN.grades + noise / 2, answers)
    assert not any(trust.is_borne_out(grades, answers) for grades in (noise, -TRAIN.grades, noise * np.nan))
