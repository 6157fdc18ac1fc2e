import pytest
from django.core.management import CommandError, call_command

from annotations.models import Judgment
from projects.models import Project
from tests.building import add_graded_queries
from training.models import ModelVersion
from training.runs.starting import start_run


def assert_refused(path, words):
    call_command("export", "shop", "archive", "--output", path)
    with pytest.raises(CommandError, match=f"damaged.*{words}"):
        call_command("unarchive", path, "--project", "copy")
    assert Project.objects.count() == 1


@pytest.mark.parametrize("grade", [1e9, -1, None])
def test_an_impossible_grade_is_refused(project, tmp_path, grade):
    add_graded_queries(project, queries=2)
    Judgment.objects.filter(pk=Judgment.objects.first().pk).update(value=grade)
    assert_refused(tmp_path / "shop.zip", "a grade is not a number from 0 to 10")


@pytest.mark.slow
def test_a_model_that_cannot_be_read_is_refused(project, run_jobs, tmp_path):
    add_graded_queries(project, queries=10)
    start_run(project, {"kind": "ranknet"})
    run_jobs()
    for garbage in (b"\xff garbage", b"[]"):
        with ModelVersion.objects.get().file.open("wb") as file:
            file.write(garbage)
        assert_refused(tmp_path / "shop.zip", "model 1")
