import io
import itertools
import json
import random

import krippendorff
import pytest
from django.core.management import call_command
from django.db.models import F

from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Annotator, Gold, Judgment
from evaluation.agreement.report import agreement_report, agreement_text, annotator_report
from evaluation.agreement.weights import annotator_weights, imported_order, weighted_answers
from projects.models import Project
from tests.building import add_judgment, add_query, annotator_named


def rows_by_name(project):
    return {row["name"]: row for row in annotator_report(project)[0]}


def test_alpha_counts_peoples_latest_undisputed_votes_on_three_steps(project):
    a, b, c = add_query(project, "q", 3)
    annotator_named(project, "llm", is_model=True)
    annotator_named(project, "gone", excluded=True)
    add_judgment(project, a, b, 0, "one")
    add_judgment(project, a, b, 1, "one")
    add_judgment(project, b, a, 0.25, "two", steps=5)
    add_judgment(project, b, c, 0.5, "one")
    add_judgment(project, b, c, 0)
    add_judgment(project, b, c, 0)
    add_judgment(project, a, c, 1, "one")
    add_judgment(project, a, c, 0, "llm")
    add_judgment(project, a, c, 0, "gone")
    add_judgment(project, a, c, 0, "two", reason=Judgment.Reason.DISPUTED)
    report = agreement_report(project)
    found, nan = report["preferences"], float("nan")
    table = [[1, 0.5, 0, 0.5], [1, 0, 0, 1], [nan, 0, nan, 1]]
    assert found["alpha_nominal"] == pytest.approx(krippendorff.alpha(table, level_of_measurement="nominal"))
    assert found["alpha_ordinal"] == pytest.approx(krippendorff.alpha(table, level_of_measurement="ordinal"))
    assert (found["items"], found["judgments"], found["left_out_as_disputed"]) == (2, 5, 1)
    assert report["grades"] is None
    rows = rows_by_name(project)
    assert (rows["one"]["agreement"]["share"], rows["one"]["agreement"]["answers"]) == (0.5, 2)
    assert (rows["gone"]["weight"], rows["llm"]["fidelity"]) == (0, None)


def test_grades_given_once_have_an_undefined_alpha(project):
    add_query(project, "q", 3, grades=[0, 1, 2])
    grades = agreement_report(project)["grades"]
    assert (grades["alpha_nominal"], grades["items"], grades["all_judgments"]) == (None, 0, 3)


def test_a_reversed_annotator_is_flagged_and_weighs_nothing(project, crowd):
    report, rows = agreement_report(project), rows_by_name(project)
    assert (report["annotators"], report["flagged"], len(report["kappas"])) == (5, 1, 10)
    assert all((one["kappa"] < 0) == ("reversed" in one.values()) for one in report["kappas"])
    assert (rows["reversed"]["flag"], rows["reversed"]["weight"], rows["first"]["weight"]) == (
        "reversed",
        0,
        1,
    )
    assert (rows["first"]["answers"], rows["first"]["median_seconds"]) == (120, 2)
    index = load_index(project, split="train")
    assert crowd["reversed"].pk not in weighted_answers(index, load_labels(index)).annotator
    project.weigh_annotators = False
    assert crowd["reversed"].pk in weighted_answers(index, load_labels(index)).annotator


def test_excluding_an_annotator_raises_alpha_and_keeps_their_row(project, crowd, engineer, pages_as):
    before = agreement_report(project)
    assert before["excluded"] is None
    Annotator.objects.filter(name="reversed").update(excluded=True)
    project.note_change()
    after = agreement_report(project)
    old, new, excluded = before["preferences"], after["preferences"], after["excluded"]
    assert new["alpha_nominal"] > old["alpha_nominal"] + 0.1
    assert (after["annotators"], after["flagged"], excluded["annotators"], excluded["judgments"]) == (
        4,
        0,
        1,
        120,
    )
    assert excluded["preferences"] == {name: old[name] for name in ("alpha_nominal", "alpha_ordinal")}
    change = f"from {old['alpha_nominal']:.3f} to {new['alpha_nominal']:.3f}"
    assert change in pages_as(engineer).get("/p/shop/agreement/").text
    assert change in agreement_text(after)
    assert list(rows_by_name(project))[-1] == "reversed"

    Annotator.objects.update(excluded=True)
    project.note_change()
    assert agreement_text(agreement_report(project)).endswith("to undefined.")


def test_an_excluded_annotator_has_no_say_in_the_fidelity_of_others(project, crowd):
    Annotator.objects.filter(name="reversed").update(excluded=True)
    project.note_change()
    excluded = rows_by_name(project)
    assert excluded.pop("reversed")["flag"] == "reversed"
    assert agreement_report(project)["flagged"] == 0
    Judgment.objects.filter(annotator=crowd["reversed"]).delete()
    project.note_change()
    for name, row in rows_by_name(project).items():
        assert excluded[name]["fidelity"] == pytest.approx(row["fidelity"], abs=1e-9)


def test_a_file_of_winners_gives_the_weights_of_one_with_sides_and_no_side_figure(db, tmp_path):
    rng, rows = random.Random(0), []
    for query, annotator in itertools.product(range(12), ["first", "second", "third", "careless"]):
        for pair in itertools.combinations(range(6), 2):
            left, right = rng.sample(pair, 2)
            rows.append((query, annotator, left, right, annotator == "careless" or left > right))
    files = {
        "sides": ["query_id,annotator,left,right,choice"]
        + [f"{q},{who},{a},{b},{'left' if wins else 'right'}" for q, who, a, b, wins in rows],
        "winners": ["query_id,annotator,chosen_id,rejected_id"]
        + [f"{q},{who},{a if wins else b},{b if wins else a}" for q, who, a, b, wins in rows],
    }
    for name, lines in files.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
        call_command("ingest", name, tmp_path / f"{name}.csv", stdout=io.StringIO())
    sides, winners = (rows_by_name(Project.objects.get(slug=name)) for name in files)
    for found in sides, winners:
        assert {name: row["weight"] for name, row in found.items()} == {
            "first": 1,
            "second": 1,
            "third": 1,
            "careless": 0,
        }
    assert (sides["careless"]["left"]["share"], sides["careless"]["flag"]) == (1, "constant")
    assert {row["left"]["share"] for row in winners.values()} == {None}


def test_held_out_judgments_cannot_change_a_weight(project, crowd):
    Judgment.objects.filter(
        annotator=crowd["first"], query__split="train", query__query_id__gt="q01"
    ).delete()
    index = load_index(project)
    before = annotator_weights(index, load_labels(index), imported_order(index))
    Judgment.objects.filter(annotator=crowd["first"], query__split="test").update(value=1 - F("value"))
    assert annotator_weights(index, load_labels(index), imported_order(index)) == before
    assert rows_by_name(project)["first"]["fidelity"] < 0.3


def test_gold_is_scored_whichever_way_round_it_was_shown(project):
    a, b, c = add_query(project, "q", 3)
    Gold.objects.create(project=project, query=a.query, left=a, right=b, value=1)
    Gold.objects.create(project=project, query=a.query, left=c, value=2)
    for by, vote, grade in (("right", 0.25, 2), ("wrong", 1, 3)):
        add_judgment(project, b, a, vote, by, reason=Judgment.Reason.GOLD)
        add_judgment(project, c, None, grade, by, reason=Judgment.Reason.GOLD)
    rows = rows_by_name(project)
    assert (rows["right"]["gold"]["share"], rows["wrong"]["gold"]["share"]) == (1, 0)
    assert rows["right"]["gold"]["ci"][0] < 0.5


def test_the_command_prints_what_the_api_returns(project, crowd, engineer, api_as):
    printed, text = io.StringIO(), io.StringIO()
    call_command("agreement", "shop", "--json", stdout=printed)
    call_command("agreement", "shop", stdout=text)
    assert json.loads(printed.getvalue()) == api_as(engineer).get("/api/v1/projects/shop/agreement/").json()
    assert "600 judgments of 120 pairs" in text.getvalue()
