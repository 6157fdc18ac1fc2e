from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rankmath import groups
from rankmath.fitting import newton
from rankmath.fitting.grade_losses import Pointwise
from rankmath.fitting.linear import LinearLearner
from rankmath.fitting.losses import RankNet
from rankmath.fitting.soft_targets import grade_pairs
from rankmath.metrics import measures
from rankmath.pairs import Pairs
from rankmath.planning.posterior import fit_posterior, ranknet_loss
from tests.rankmath.graded import graded

DATA = graded()


def logistic_regression(data, penalty):
    differences = (data.features[data.pairs.a] - data.features[data.pairs.b]).astype(float)
    wins, losses = data.pairs.weight * data.pairs.target, data.pairs.weight * (1 - data.pairs.target)
    model = LogisticRegression(C=1 / penalty, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    return model.fit(np.vstack([differences] * 2), np.repeat([1, 0], len(wins)), np.r_[wins, losses]).coef_[0]


@pytest.mark.parametrize("newton_inputs", [600, 0], ids=["newton", "l-bfgs"])
@pytest.mark.parametrize("start", [0.0, -30.0])
def test_any_start_reaches_the_weights_of_logistic_regression(monkeypatch, newton_inputs, start):
    monkeypatch.setattr(newton, "MAX_NEWTON_INPUTS", newton_inputs)
    data = replace(DATA, pairs=replace(DATA.pairs, target=np.resize([1, 0.75, 1, 0.5], len(DATA.pairs))))
    solution = newton.minimize(data.features, ranknet_loss(data), 2.0, np.full(4, start))
    assert solution.converged
    assert solution.weights == pytest.approx(logistic_regression(data, 2.0), abs=1e-3)


def test_a_fit_that_starts_from_a_fraction_of_the_queries_reaches_the_same_weights():
    data = graded(queries=300)
    # The fraction never sees this feature, so its Hessian is far off.
    data.features[:, 3] *= groups.spread(np.arange(300) % 7 == 1, data.offsets) * 30
    fitted = LinearLearner(ranknet_loss).fit(data, 1.0)
    assert fitted.converged
    assert fitted.curve[0] < np.log(2) / 2
    assert fitted.scorer.weights == pytest.approx(logistic_regression(data, 1.0), abs=2e-3)


def test_a_fit_that_is_cut_short_says_so():
    assert not newton.minimize(DATA.features, ranknet_loss(DATA), 1.0, max_steps=1).converged


def test_a_feature_constant_within_each_query_gets_no_weight():
    inputs = np.column_stack([DATA.features, groups.spread(np.arange(40.0) / 10, DATA.offsets)])
    assert newton.minimize(inputs, ranknet_loss(DATA), 1.0).weights[-1] == pytest.approx(0, abs=1e-9)


def test_repeated_features_share_their_weight():
    solution = newton.minimize(np.tile(DATA.features, 3), ranknet_loss(DATA), 0.01)
    assert solution.converged
    assert solution.weights.reshape(3, 4).sum(axis=0) == pytest.approx(
        logistic_regression(DATA, 0.01 / 3), abs=5e-3
    )


def test_least_squares_can_have_the_lower_error_and_ranknet_the_higher_ndcg():
    # The feature rises with a query's general level, and falls with the grade inside each query.
    inputs, grades = np.array([[1.0], [0], [11], [10]]), np.array([0.0, 1, 2, 3])
    offsets = np.array([0, 2, 4])
    squares = Pointwise(grades, offsets, np.full(2, 2.0))
    ranknet = RankNet(grade_pairs(np.arange(4), grades, offsets), 4)
    by_squares, by_ranknet = (
        inputs @ newton.minimize(inputs, loss, 0.1).weights for loss in (squares, ranknet)
    )
    assert squares(by_squares).value < squares(by_ranknet).value
    assert all(measures.ndcg(by_ranknet, grades, offsets) > measures.ndcg(by_squares, grades, offsets))


def test_the_posterior_narrows_with_answers_and_starts_as_the_prior():
    prior = fit_posterior(DATA.features, DATA.offsets, Pairs.empty(), penalty=3.0)
    posterior = fit_posterior(DATA.features, DATA.offsets, DATA.pairs, penalty=3.0)
    assert not prior.weights.any()
    assert prior.hessian == pytest.approx(3 * np.eye(4))
    assert np.linalg.eigvalsh(posterior.hessian).min() > 10
    assert posterior.weights == pytest.approx(logistic_regression(DATA, 3.0), abs=2e-3)
