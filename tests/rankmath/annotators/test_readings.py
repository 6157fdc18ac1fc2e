import numpy as np
from scipy.special import ndtr

from rankmath.annotators import readings
from rankmath.annotators.reliability import annotator_reliability


def test_the_quick_normal_distribution_is_scipys():
    x = np.linspace(-40, 40, 8001, dtype=np.float32)
    np.testing.assert_allclose(readings._normal(x)[1], ndtr(x.astype(float)) - 0.5, rtol=0, atol=5e-7)


def test_working_in_runs_changes_nothing(monkeypatch):
    random = np.random.default_rng(0)
    worth, left = random.normal(size=60), random.integers(60, size=600)
    right = np.where(random.random(600) < 0.3, -1, (left + random.integers(1, 60, size=600)) % 60)
    reading = worth[left] - np.where(right < 0, 0, worth[right]) + random.normal(0, 0.5, 600)
    value = np.digitize(reading, [-0.5, 0.5]) / np.where(right < 0, 1, 2)
    answers = readings.AnswerArrays(
        left, right, value, random.integers(-1, 4, size=600), np.full(600, np.nan)
    )
    at_once = annotator_reliability(answers, 4).fidelity
    monkeypatch.setattr(readings, "_ANSWERS_A_RUN", 77)
    assert at_once.min() > 0.7
    np.testing.assert_allclose(annotator_reliability(answers, 4).fidelity, at_once, atol=1e-5)
