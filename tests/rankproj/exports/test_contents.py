import codecs
import csv
import io
import json

import numpy as np
import pytest

from annotations.data import parts
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Import, Ruling
from projects.errors import Refusal
from rankproj.exports.catalogue import EXPORTS, open_export
from tests.building import add_graded_queries, add_judgment, add_query
from training.runs.targets import training_targets

OF_DATA = [name for name, export in EXPORTS.items() if "model" not in export.options]


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_judgments_hold_their_history_unless_only_those_that_count_are_asked_for(judged, export):
    rows = records(export("judgments", format="jsonl", split="train"))
    choices = ["right", "right", "neither", "tie", "left_slightly", "cant_judge", None]
    assert [row["choice"] for row in rows] == choices
    counted = records(export("judgments", format="jsonl", split="train", counted=True))
    assert counted == [rows[n] for n in (1, 2, 3, 4, 6)]


def test_an_unpublished_import_is_in_no_export(project, judged, export):
    before = [export(name) for name in OF_DATA]
    add_judgment(project, judged[3], None, 0, source=Import.objects.create(project=project))
    assert [export(name) for name in OF_DATA] == before


@pytest.mark.parametrize("name", ["judgments", "pairs", "grades", "queries", "quepid"])
def test_no_cell_is_a_formula(judged, export, name):
    cells = [cell for row in csv.reader(io.StringIO(export(name, format="csv"))) for cell in row]
    assert any("cmd" in cell for cell in cells)
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_pairs_have_soft_targets_and_weights(project, judged, export):
    project.weigh_annotators = False
    found = {
        (r["left"], r["right"]): (r["split"], r["probability"], r["weight"])
        for r in records(export("pairs", format="jsonl"))
    }
    assert found == {
        ("-b c#", "007"): ("train", 0.25, 2),
        ("-b c#", "=1+1"): ("train", 0.5, 1),
        ("007", "=1+1"): ("train", 0.825, 2),
        ("l1", "l2"): ("test", 1, 3),
    }


def test_training_pairs_are_those_that_a_run_learns_from(project, export, monkeypatch):
    monkeypatch.setattr(parts, "CANDIDATES_A_PART", 20)
    add_graded_queries(project, queries=12)
    index = load_index(project, "train")
    pairs = training_targets(index, load_labels(index)).pairs
    rows = records(export("pairs", format="jsonl", split="train"))
    assert [(row["query_id"], row["left"], row["right"]) for row in rows] == [
        (index.query_ids[index.query_of_row[a]], index.doc_ids[a], index.doc_ids[b])
        for a, b in zip(pairs.a, pairs.b, strict=True)
    ]
    np.testing.assert_allclose([row["weight"] for row in rows], pairs.weight, atol=1e-8)


def test_the_size_of_a_part_changes_no_export(judged, export, monkeypatch):
    whole = [export(name) for name in OF_DATA]
    monkeypatch.setattr(parts, "CANDIDATES_A_PART", 1)
    assert [export(name) for name in OF_DATA] == whole


def test_held_out_grades_are_peoples_latest_and_give_way_to_a_ruling(project, judged, export):
    assert export("grades", split="test").splitlines()[1:] == ["q2,lamp,test,l1,2.5", "q2,lamp,test,l2,0.0"]
    assert export("quepid", split="test").splitlines() == ["query,docid,rating", "lamp,l1,3", "lamp,l2,0"]
    Ruling.objects.create(project=project, query_id=judged[3].query_id, left=judged[3], value=1)
    assert export("qrels", split="test") == "q2 0 l1 1\nq2 0 l2 0\n"


def test_preferences_alone_give_grades_in_their_order(judged, export):
    grades = {row["doc_id"]: row["grade"] for row in records(export("grades", format="jsonl", split="train"))}
    assert 3 >= grades["007"] > max(grades["-b c#"], grades["=1+1"])
    assert min(grades.values()) == 0


def test_trl_says_how_many_ties_it_left_out(project, judged):
    stream = open_export(project, "trl", {"split": "train"})
    rows = records(b"".join(stream.chunks))
    assert [(row["chosen"], row["rejected"]) for row in rows] == [
        ("Oak desk", 'A "pine",\ndesk'),
        ("Oak desk", "Стол"),
    ]
    assert stream.notes == ["Left out 1 tied pair, which TRL cannot express."]
    assert stream.filename == "shop-trl-without-1-tie-train.jsonl"


def test_trl_needs_text(project, export):
    add_graded_queries(project, queries=2)
    with pytest.raises(Refusal, match="no text field"):
        export("trl")


@pytest.mark.parametrize(("margin", "kept"), [(0, [0.75, 0.825]), (0.5, [0.75, 0.825]), (0.51, [0.825])])
def test_trl_has_each_pairs_probability_and_takes_a_least_margin(project, judged, margin, kept):
    project.weigh_annotators = False
    stream = open_export(project, "trl", {"split": "train", "min_margin": margin})
    assert [row["probability"] for row in records(b"".join(stream.chunks))] == kept
    assert ("Left out 1 pair, whose margin is under 0.51." in stream.notes) == (len(kept) == 1)


def test_sixty_to_forty_has_a_margin_of_a_fifth(project, export):
    a, b = add_query(project, "q", {"a": {"title": "A"}, "b": {"title": "B"}}, text="q")
    for value in (1, 1, 1, 0, 0):
        add_judgment(project, a, b, value)
    assert [row["probability"] for row in records(export("trl", min_margin=0.2))] == [0.6]


def test_workbench_has_strings_and_each_text_once(project, judged):
    (twin,) = add_query(project, "q3", {"l9": {"title": "Wick"}}, text="lamp", split="test")
    add_judgment(project, twin, None, 1)
    stream = open_export(project, "workbench", {"split": "test"})
    ratings = [{"docId": "l1", "rating": "2.5"}, {"docId": "l2", "rating": "0.0"}]
    assert json.loads(b"".join(stream.chunks)) == {
        "name": "shop-test",
        "type": "IMPORT_JUDGMENT",
        "judgmentRatings": [{"query": "lamp", "ratings": ratings}],
    }
    assert stream.notes == ["Left out 1 query, whose text an earlier query has."]


@pytest.mark.parametrize("name", ["judgments", "pairs", "grades", "queries"])
def test_a_table_tells_excel_once_that_it_is_utf_8(project, judged, name, monkeypatch):
    monkeypatch.setattr(parts, "CANDIDATES_A_PART", 1)
    content = b"".join(open_export(project, name, {}).chunks)
    assert content.startswith(codecs.BOM_UTF8)
    assert content.count(codecs.BOM_UTF8) == 1


def why_empty(project, name, **options):
    stream = open_export(project, name, options)
    lines = b"".join(stream.chunks).splitlines()
    assert bool(stream.why_empty) == (len(lines) == (EXPORTS[name].formats[0] == "csv"))
    return stream.why_empty


@pytest.mark.parametrize("name", sorted(set(OF_DATA) - {"trl"}))
def test_an_empty_project_gives_at_most_a_header_and_says_why(project, name):
    assert "has no queries" in why_empty(project, name)


@pytest.mark.parametrize("name", ["grades", "qrels", "quepid", "workbench", "letor", "lightgbm", "trl"])
def test_an_empty_export_names_the_first_thing_that_is_lacking(project, name, monkeypatch):
    monkeypatch.setattr(parts, "CANDIDATES_A_PART", 1)
    titles = {"a": {"title": "A"}, "b": {"title": "B"}}
    a, b = add_query(project, "q1", titles, text="desk")
    assert "no held-out query that" in why_empty(project, name, split="test")
    assert "no query has been judged" in why_empty(project, name)
    add_judgment(project, a, b, 0.5)
    assert ("has a winner" if name == "trl" else "Ties alone") in why_empty(project, name)
    add_judgment(project, *add_query(project, "q2", titles, text="lamp"), 1)
    assert not why_empty(project, name)
