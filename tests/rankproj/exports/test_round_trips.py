"""Whatever is exported, imported into an empty project and exported again, comes out the same."""

import csv
import io
import json

import numpy as np
import pytest

from annotations.data.rankings import publish_ranking, write_scores
from annotations.importing.starting import import_files
from annotations.index import load_index
from annotations.models import Field, Judgment, Query, Ranking
from projects.models import Project

pytestmark = pytest.mark.usefixtures("judged")


@pytest.fixture
def copy_through(export, tmp_path):
    def copy(name, format, **options):
        path = tmp_path / f"{name}.{format}"
        path.write_bytes(export(name, format=format, **options).encode())
        other = Project.objects.create(slug="copy", name="Copy", weigh_annotators=False)
        import_files(other, [path])
        return other

    return copy


def records(text, *without):
    return [{k: v for k, v in json.loads(line).items() if k not in without} for line in text.splitlines()]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_judgments(export, copy_through, format):
    copy = copy_through("judgments", format)
    assert records(export("judgments", copy, format="jsonl"), "id") == records(
        export("judgments", format="jsonl"), "id"
    )


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_pairs(export, copy_through, format):
    copy = copy_through("pairs", format)
    again, first = export("pairs", copy, format="jsonl"), export("pairs", format="jsonl")
    assert records(again, "weight") == records(first, "weight")


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("grades", "csv"),
        ("grades", "jsonl"),
        ("queries", "csv"),
        ("queries", "jsonl"),
        ("qrels", "txt"),
    ],
)
def test_to_the_byte(export, copy_through, name, format):
    assert export(name, copy_through(name, format), format=format) == export(name, format=format) != ""


def test_candidates(export, copy_through):
    assert (
        records(export("candidates", copy_through("candidates", "jsonl")))
        == records(export("candidates"))
        != []
    )


def test_quepid(export, copy_through):
    copy = copy_through("quepid", "csv")
    assert sorted(csv.reader(io.StringIO(export("quepid", copy)))) == sorted(
        csv.reader(io.StringIO(export("quepid")))
    )


def test_letor(project, export, copy_through):
    Query.objects.filter(query_id="q2").update(text="lamp #1 split = train 2*4")
    Field.objects.filter(name="f1").update(name="# of likes")
    copy = copy_through("letor", "txt")
    assert export("letor", copy) == export("letor")
    assert export("qrels", copy) == export("qrels")
    assert export("queries", copy, split="test") == export("queries", split="test")
    assert records(export("candidates", copy))[1]["features"]["# of likes"] == 0.1


def test_lightgbm(export, copy_through):
    again, first = export("lightgbm", copy_through("lightgbm", "csv")), export("lightgbm")
    assert sorted(again.splitlines()) == sorted(first.splitlines())


def test_workbench(export, copy_through):
    again, first = (
        json.loads(export("workbench", copy_through("workbench", "json"))),
        json.loads(export("workbench")),
    )
    assert again["judgmentRatings"] == first["judgmentRatings"]


def test_trl(export, copy_through):
    assert export("trl", copy_through("trl", "jsonl")) == export("trl")


def test_run(project, export, copy_through):
    ranking = Ranking.objects.create(project=project, name="bm25", kind="imported")
    write_scores(ranking, load_index(project), np.array([1, 1, 2.5, -3, np.nan, 0]))
    publish_ranking(ranking)
    copy = copy_through("run", "txt", ranking="bm25")
    assert export("run", copy, ranking="bm25") == export("run", ranking="bm25")
    assert set(load_index(copy).doc_ids) == {"007", "-b c#", "=1+1", "l1", "l3"}


@pytest.mark.parametrize("name", ["queries", "candidates"])
def test_importing_a_projects_own_contents_changes_nothing(project, export, tmp_path, name):
    (tmp_path / "own.jsonl").write_text(export(name, format="jsonl"))
    before = export("candidates"), Judgment.objects.count()
    import_files(project, [tmp_path / "own.jsonl"])
    assert (export("candidates"), Judgment.objects.count()) == before
