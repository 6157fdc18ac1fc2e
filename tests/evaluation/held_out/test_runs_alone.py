"""A project that has only qrels and TREC runs."""

import json

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from annotations.importing.starting import import_files
from evaluation.held_out.reports import held_out_report
from evaluation.held_out.systems import systems_report
from evaluation.held_out.trec import trec_report
from formats.mapping import Mapping

QUERIES = [f"q{number}" for number in range(12)]
GRADES = {"bad1": 0, "bad2": 0, "bad3": 0, "good": 3}


def run(name, documents, queries=QUERIES):
    lines = (
        f"{query} Q0 {doc} {rank} {10 - rank} {name}\n"
        for query in queries
        for rank, doc in enumerate(documents.split(), 1)
    )
    return ContentFile("".join(lines), name=f"{name}.txt")


@pytest.fixture
def ingest(project):
    def with_qrels(*runs):
        qrels = "".join(f"{query} 0 {doc} {grade}\n" for query in QUERIES for doc, grade in GRADES.items())
        import_files(project, [ContentFile(qrels, name="qrels.txt"), *runs], Mapping(split="test"))

    return with_qrels


def test_a_run_earns_nothing_for_what_it_does_not_return(project, ingest):
    ingest(run("finds", "bad1 bad2 bad3 good"), run("misses", "bad1"))
    report = held_out_report(project)
    assert (report["name"], report["ndcg"], report["measures"]["recall"]["mean"]) == ("misses", 0, 0)
    finds = report["baselines"][0]
    assert (finds["name"], finds["ndcg"], finds["outcome"]) == ("finds", pytest.approx(0.4306766), "worse")


def test_a_query_that_a_run_lacks_scores_0_and_is_named_by_trec_eval_mode(project, ingest):
    ingest(run("half", "good bad1", QUERIES[:6]))
    report, as_trec = held_out_report(project), trec_report(project)
    assert (report["ndcg"], report["queries"]) == (pytest.approx(0.5), 12)
    assert "half returns nothing for 6 of the queries" in report["verdict"]
    assert (as_trec["queries"], as_trec["left_out"]["omitted"]) == (6, 6)


def test_runs_are_the_systems_and_meet_where_they_disagree(project, ingest):
    ingest(run("live", "bad1 good bad2"), run("next", "good bad1 bad2"))
    report = systems_report(project)
    rates = [(one["system"], one["win_rate"], one["pairs"]) for one in report["systems"]]
    assert (report["by"], rates) == ("rankings", [("next", 1, 12), ("live", 0, 12)])


def test_the_command_and_every_page_need_no_model(project, ingest, capsys, pages_as, engineer):
    with pytest.raises(CommandError, match="Train a model, or import a run"):
        call_command("report", "shop")
    ingest(run("live", "bad1 good bad2"), run("next", "good bad1 bad2"))
    call_command("report", "shop")
    assert "next is better than live" in capsys.readouterr().out
    call_command("report", "shop", "--ranking", "live", "--json")
    assert json.loads(capsys.readouterr().out)["ndcg"] == pytest.approx(0.630930)
    pages = pages_as(engineer)
    for path in ("", "comparison/", "queries/", "systems/", "trec/"):
        assert ">next<" in pages.get(f"/p/shop/evaluation/{path}").content.decode()
