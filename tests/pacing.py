"""A pytest plugin that marks the slow tests, and runs the slowest first so that no core waits at the end."""

import gc

import pytest
from hypothesis import is_hypothesis_test

# Fixtures that start real programs, or that give a test a whole database of its own.
SLOW_FIXTURES = {
    "new_site",
    "site",
    "migrate_site",
    "page",
    "redis",
    "postgres",
    "open_database",
    "engine_address",
}
# These train models by the dozen, or search at length.
SLOW_FILES = (
    "tests/annotations/queue/test_promises.py",
    "tests/rankmath/fitting/test_fitting.py",
    "tests/rankproj/demo/",
    "tests/rankproj/test_every_route.py",
    "tests/training/planning/test_retraining.py",
    "tests/training/runs/test_evidence.py",
    "tests/training/runs/test_rescoring.py",
    "tests/training/serving/test_exports.py",
)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    slowest = {item for item in items if SLOW_FIXTURES & set(item.fixturenames)}
    for item in items:
        if item in slowest or item.nodeid.startswith(SLOW_FILES) or is_hypothesis_test(item.obj):
            item.add_marker("slow")
    yield
    items.sort(key=lambda item: item not in slowest)


def pytest_collection_finish():
    """The modules that are loaded by now stay for good, so the garbage collector need not visit them."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
