"""A pytest plugin that seeds the lots that the product draws, so that no test passes or fails by luck.

The product draws them from `random`, or from a NumPy generator seeded by it. Servers that a test starts are
not seeded.
"""

import random

import pytest


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=0, help="of the product's lots; default: 0")


@pytest.fixture(autouse=True)
def seeded_lots(pytestconfig):
    random.seed(pytestconfig.getoption("seed"))
