import numpy as np
import pytest

from rankmath.metrics.length_control import LengthControl
from rankmath.pairs import Pairs


def contest(rng, strength, count):
    """System 0 writes about twice as much as system 1, and people like length."""
    gaps = rng.normal(0.7, 0.5, count)
    won = rng.random(count) < 1 / (1 + np.exp(-strength - 1.5 * gaps))
    pairs = Pairs(np.zeros(count, int), np.ones(count, int), won.astype(float), np.ones(count))
    return won.mean(), LengthControl(pairs, gaps, np.arange(count) // 5)


@pytest.mark.parametrize("strength", [0, -0.5, 1])
def test_what_is_left_is_the_systems_own_strength(strength):
    raw, control = contest(np.random.default_rng(0), strength, 20_000)
    true = 1 / (1 + np.exp(-strength))
    assert raw > true + 0.1
    assert control.win_rate(0).mean == pytest.approx(true, abs=0.02)
    assert control.win_rate(1, 0).mean == pytest.approx(1 - control.win_rate(0, 1).mean)


def test_the_interval_holds_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(1)
    rates = [contest(rng, 0, 300)[1].win_rate(0) for _ in range(300)]
    assert 0.91 < np.mean([rate.low < 0.5 < rate.high for rate in rates]) < 0.99
