"""As on a Mac without libomp, where importing LightGBM fails."""

import builtins

import pytest
from django.urls import reverse

from rankmath.fitting.boosting import trees_obstacle
from tests.building import add_graded_queries
from training.models import ModelVersion
from training.runs.starting import start_run


@pytest.fixture(autouse=True)
def no_openmp(monkeypatch):
    real_import = builtins.__import__

    def failing_import(name, *arguments, **options):
        if name == "lightgbm":
            raise OSError("Library not loaded: @rpath/libomp.dylib")
        return real_import(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", failing_import)
    trees_obstacle.cache_clear()
    yield
    trees_obstacle.cache_clear()


@pytest.mark.slow
def test_auto_goes_on_without_trees_and_says_what_to_install(project, run_jobs, pages_as, engineer, caplog):
    add_graded_queries(project, queries=50)
    start_run(project, {"scaling": "fixed"})
    run_jobs()
    assert ModelVersion.objects.get().run.outcome == "done"
    assert "brew install libomp" in caplog.text
    assert "brew install libomp" in pages_as(engineer).get(reverse("model", args=["shop", 1])).text


def test_asking_for_trees_fails_with_what_to_install(project, run_jobs):
    add_graded_queries(project, queries=5)
    run = start_run(project, {"kind": "lambdamart"})
    run_jobs()
    run.refresh_from_db()
    assert run.outcome == "failed" and "brew install libomp" in run.error
