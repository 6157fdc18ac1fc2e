from random import Random

import numpy as np
import pytest

from annotations.importing.long_numbers import LongNumbers


@pytest.mark.parametrize("seed", range(20))
def test_a_number_is_kept_or_else_float32_gives_it_back(seed):
    random = Random(seed)
    shapes = [(random.randint(1, 15), random.randint(0, 8)) for _ in range(30)]
    cells = [
        [f"{random.randint(-(10**size), 10**size)}e-{point}" for size, point in shapes] for _ in range(50)
    ]
    features = np.array(cells, np.float64)
    features[0, 0] = np.nan
    kept = LongNumbers.of(features).matrix(features.shape)
    shown = np.where(np.isnan(kept), features.astype(np.float32).astype(str).astype(np.float64), kept)
    np.testing.assert_array_equal(shown, features)


def test_short_and_computed_numbers_take_no_room():
    features = np.array([[9.99, 2002, 1 / 3, np.nan], [0.5, 0, 2 / 3, np.nan]])
    assert not len(LongNumbers.of(features).values)
