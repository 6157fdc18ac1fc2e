import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from rankmath.annotators.judges import compare, share_over_queries


@pytest.mark.parametrize("seed", range(5))
def test_agreement_and_kappa_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    people = rng.integers(0, 4, 300)
    judge = np.clip(people + rng.integers(-1, 3, 300), 0, 3)
    item, seen = np.arange(300), rng.permutation(300)[:200]
    found = compare(item, people, item // 10, seen, judge[seen], mirrored=False)
    assert found.agreement.mean == pytest.approx(np.mean(people[seen] == judge[seen]))
    assert found.kappa == pytest.approx(cohen_kappa_score(people[seen], judge[seen], weights="quadratic"))


def test_renaming_candidates_changes_nothing_about_votes():
    rng = np.random.default_rng(0)
    item, people, judge = np.arange(99), rng.integers(0, 3, 99) / 2, rng.integers(1, 3, 99) / 2
    turned = [np.where(item % 3 == 0, 1 - votes, votes) for votes in (people, judge)]
    one = compare(item, people, item // 9, item, judge, mirrored=True)
    other = compare(item, turned[0], item // 9, item, turned[1], mirrored=True)
    assert (one.agreement, one.kappa) == (other.agreement, pytest.approx(other.kappa))


def test_five_answers_that_all_agree_leave_doubt():
    assert share_over_queries(np.ones(5), np.arange(5)).low == pytest.approx(0.566, abs=0.001)
