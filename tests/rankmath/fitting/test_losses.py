from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankmath import groups
from rankmath.fitting import losses
from rankmath.fitting.grade_losses import ListNet, Pointwise
from rankmath.fitting.losses import Hinge, LambdaRank, RankNet
from rankmath.fitting.scorers import Linear, Network
from rankmath.fitting.soft_targets import grade_pairs, vote_pairs
from rankmath.metrics import measures
from rankmath.pairs import Pairs

ABC = grade_pairs(np.arange(3), np.array([3, 2, 0]), np.array([0, 3]))
OFFSETS = np.array([0, 4, 4, 9])
GRADES = np.array([2, 0, np.nan, 1, 3, 3, 0, 1.5, 0])
PAIRS = Pairs(
    np.array([5, 0, 3, 0, 4, 8, 6]),
    np.array([6, 1, 0, 2, 5, 7, 7]),
    np.array([1, 0.75, 0, 0.5, 0.5, 0.25, 0]),
    np.array([1, 2, 0.5, 1, 3, 1, 1]),
)


def frozen_lambdarank():
    loss = LambdaRank(PAIRS, OFFSETS, GRADES)
    loss.adapt(np.sin(np.arange(9.0)))
    return loss


LOSSES = {
    "ranknet": lambda: RankNet(PAIRS, 9),
    "hinge": lambda: Hinge(PAIRS, 9, margin=0.5),
    "smooth hinge": lambda: Hinge(PAIRS, 9, margin=0.5, smoothing=0.2),
    "lambdarank": frozen_lambdarank,
    "listnet": lambda: ListNet(GRADES, OFFSETS, np.array([3.0, 0, 5])),
    "pointwise": lambda: Pointwise(GRADES, OFFSETS, np.array([3.0, 0, 5])),
}
RANKING_LOSSES = [name for name in LOSSES if name != "pointwise"]
some_scores = st.lists(st.floats(-20, 20), min_size=9, max_size=9).map(np.array)
quickly = settings(derandomize=True, deadline=None, max_examples=20)


def slope(function, at):
    return np.array([(function(at + step) - function(at - step)) / 2e-6 for step in np.eye(len(at)) * 1e-6])


def one_pair(gap, target):
    return RankNet(vote_pairs([0], [1], [target]), 2)(np.array([gap, 0], np.asarray(gap).dtype))


@pytest.mark.parametrize(
    ("scores", "logistic", "hinge", "ndcg"),
    [
        ([1.2, 0.5, -0.2], 0.342263, [0, 0, 0], 1),
        ([0.3, 0.9, 0.0], 0.644332, [1.1, 0.2, 0], 0.833991),
        ([0.4, 0.4, 0.4], 0.693147, [0.5, 0.5, 0.5], 0.798748),
    ],
)
def test_three_graded_candidates(scores, logistic, hinge, ndcg):
    scores = np.array(scores)
    assert ABC.target.tolist() == [1, 1, 1]
    assert RankNet(ABC, 3)(scores).value / 3 == pytest.approx(logistic, abs=1e-6)
    assert Hinge(ABC, 3, margin=0.5).terms(scores[ABC.a] - scores[ABC.b], ABC.target)[0] == pytest.approx(
        hinge
    )
    assert measures.ndcg(scores, np.array([3.0, 2, 0]), np.array([0, 3]), 3) == pytest.approx(ndcg, abs=1e-6)


@pytest.mark.parametrize(("target", "expected"), [(1, 0.403186), (0.75, 0.578186), (0.5, 0.753186)])
def test_one_pair_with_gap_0_7(target, expected):
    at = one_pair(0.7, target)
    assert at.value == pytest.approx(expected, abs=1e-6)
    assert at.lambdas[0] + target == pytest.approx(0.668188, abs=1e-6)


def test_mean_hinge_loss():
    assert Hinge(ABC, 3, margin=0.5)(np.array([0.8, 0.3, -0.1])).value / 3 == pytest.approx(
        0.033333, abs=1e-6
    )


@pytest.mark.parametrize("target", [0.1, 0.5, 0.75])
def test_a_pair_is_least_at_the_logit_of_its_target(target):
    gaps = np.log(target / (1 - target)) + np.array([-0.01, 0, 0.01])
    assert np.argmin([one_pair(gap, target).value for gap in gaps]) == 1


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_huge_gaps_are_stable(precision):
    right, wrong = one_pair(precision(1e30), 1), one_pair(precision(-1e30), 1)
    assert (right.value, *right.lambdas) == (0, 0, 0)
    assert (wrong.value, *wrong.lambdas) == pytest.approx((1e30, -1, 1))


@pytest.mark.parametrize("name", LOSSES)
def test_gradient_and_curvature_match_finite_differences(name, monkeypatch):
    monkeypatch.setattr(losses, "_BLOCK_PAIRS", 3)
    monkeypatch.setattr(losses, "_BLOCK_VALUES", 12)
    loss, rng = LOSSES[name](), np.random.default_rng(0)
    inputs, weights = rng.normal(size=(9, 3)), rng.normal(size=3)
    scores = inputs @ weights
    at, second = loss(scores), slope(lambda s: loss(s).lambdas, scores)
    assert at.lambdas == pytest.approx(slope(lambda s: loss(s).value, scores), abs=1e-6)
    assert loss.diagonal(at) == pytest.approx(np.diag(second), abs=1e-6)
    assert loss.hessian(at, inputs) == pytest.approx(inputs.T @ second @ inputs, abs=1e-5)
    by_weights = slope(lambda w: loss(Linear(w).score(inputs)).value, weights)
    assert Linear(weights).backward(inputs, at.lambdas) == pytest.approx(by_weights, abs=1e-6)


@pytest.mark.parametrize("widths", [[3, 4, 1], [3, 4, 2, 1]])
def test_network_gradient_matches_finite_differences(widths):
    loss, rng = LOSSES["ranknet"](), np.random.default_rng(1)
    inputs, parameters = rng.normal(size=(9, 3)), rng.normal(size=np.add(widths[:-1], 1) @ widths[1:])
    network = Network.over(parameters, widths)
    gradient = network.backward(network.forward(inputs), loss(network.score(inputs)).lambdas)
    expected = slope(lambda p: loss(Network.over(p, widths).score(inputs)).value, parameters)
    assert gradient == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", RANKING_LOSSES)
@quickly
@given(scores=some_scores)
def test_a_constant_changes_nothing_and_forces_sum_to_zero(name, scores):
    loss = LOSSES[name]()
    shifted = scores + groups.spread(np.array([4.0, 0, -8]), OFFSETS)
    assert loss(shifted).value == pytest.approx(loss(scores).value)
    assert groups.sums(loss(scores).lambdas, OFFSETS) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("kind", [RankNet, Hinge])
@quickly
@given(scores=some_scores)
def test_swapping_sides_changes_nothing(kind, scores):
    swapped = replace(PAIRS, a=PAIRS.b, b=PAIRS.a, target=1 - PAIRS.target)
    before, after = kind(PAIRS, 9)(scores), kind(swapped, 9)(scores)
    assert after.value == pytest.approx(before.value)
    assert after.lambdas == pytest.approx(before.lambdas, abs=1e-9)


@pytest.mark.parametrize("name", LOSSES)
@quickly
@given(scores=some_scores)
def test_the_linear_hessian_is_positive_semidefinite(name, scores):
    loss, inputs = LOSSES[name](), np.random.default_rng(0).normal(size=(9, 12))
    assert np.linalg.eigvalsh(loss.hessian(loss(scores), inputs)).min() > -1e-9


def test_lambdarank_weighs_pairs_by_their_change_in_ndcg():
    grades, offsets, scores = np.array([3.0, 2, 0]), np.array([0, 3]), np.array([0.1, 0.9, 0.5])
    loss, changes = LambdaRank(ABC, offsets, grades), []
    loss.adapt(scores)
    for a, b in zip(ABC.a, ABC.b, strict=True):
        swapped = scores.copy()
        swapped[[a, b]] = scores[[b, a]]
        changes.append(
            abs(measures.ndcg(swapped, grades, offsets) - measures.ndcg(scores, grades, offsets))[0]
        )
    assert loss.weight == pytest.approx(3 * np.array(changes) / sum(changes), rel=1e-5)


def test_lambdarank_learns_from_ties():
    loss = LambdaRank(vote_pairs([0, 0], [1, 2], [0.5, 1]), np.array([0, 3]), np.array([3.0, 3, 0]))
    scores = np.array([2.0, 1, 0])
    loss.adapt(scores)
    assert loss(scores).lambdas[1] < 0
