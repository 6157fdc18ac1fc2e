import numpy as np

from rankmath.metrics.mistakes import buried, wrong_pairs

NAN = np.nan


def test_the_costliest_wrong_pair_comes_first_and_no_row_comes_twice():
    grades = np.array([0, 1, NAN, 2, 3, 1.2])
    assert wrong_pairs(np.arange(1.0, 7), grades, 3) == [(0, 4), (1, 3)]


def test_ties_near_grades_and_the_right_order_are_not_wrong():
    assert wrong_pairs(np.array([1.5, 1.5]), np.array([0.0, 3]), 3) == []
    assert wrong_pairs(np.arange(1.0, 4), np.array([3, 1, 1.4]), 3) == []
    assert wrong_pairs(np.arange(1.0, 3), np.array([NAN, NAN]), 3) == []


def test_buried_are_those_that_deserve_the_top():
    def found(*grades):
        return buried(np.arange(1.0, len(grades) + 1), np.array(grades, float), 0.5, k=2).tolist()

    assert found(0, NAN, 1, 3, 0, 3) == [5, 3]
    assert found(3, NAN, 0, 1) == [3]
    assert found(2, 2, 2, 1) == []
    assert found(0, 0, 0, NAN) == []
