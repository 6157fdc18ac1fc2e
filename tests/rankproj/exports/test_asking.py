"""The command, the API and the page."""

import json
import threading

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from annotations.data import judgment_rows, parts
from annotations.models import Query
from rankproj.exports.catalogue import open_export
from tests.building import add_graded_queries
from training.runs.starting import start_run

API = "/api/v1/projects/shop/exports/"


def test_the_command_the_api_and_the_page_give_the_same_bytes(
    judged, api_as, pages_as, engineer, capsysbinary, tmp_path
):
    call_command("export", "shop", "judgments", "--format", "jsonl")
    printed = capsysbinary.readouterr().out
    assert len(printed.splitlines()) == 13
    call_command("export", "shop", "judgments", "--output", tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_bytes() == printed
    by_api = api_as(engineer).get(f"{API}judgments/?format=jsonl")
    assert by_api["Content-Disposition"] == 'attachment; filename="shop-judgments.jsonl"'
    assert by_api.getvalue() == printed
    assert (
        pages_as(engineer).get("/p/shop/exports/judgments/?format=jsonl&split=&ranking=x").getvalue()
        == printed
    )


def test_a_failure_half_way_leaves_the_earlier_file_and_no_other(judged, tmp_path, monkeypatch):
    def fail_after_one_batch(project, split, real=judgment_rows.all_judgments):
        yield from real(project, split)
        raise OSError("No space left on device")

    monkeypatch.setattr(judgment_rows, "all_judgments", fail_after_one_batch)
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(CommandError, match="No space"):
        call_command("export", "shop", "judgments", "--output", tmp_path / "out.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "earlier")]


@pytest.mark.parametrize(
    ("asked", "status", "words"),
    [
        ("everything/", 404, "The exports are: judgments"),
        ("judgments/?format=xml", 400, "csv or jsonl"),
        ("judgments/?split=dev", 400, "split"),
        ("qrels/?counted=true", 400, "takes no “counted”"),
        ("trl/?min_margin=60", 400, "min_margin"),
        ("trl/?min_margin=nan", 400, "min_margin"),
        ("run/", 409, "no model yet"),
        ("run/?ranking=bm25", 404, "no ranking “bm25”"),
        ("run/?ranking=%00", 400, "ranking"),
        (f"model/?model={10**30}", 400, "model"),
    ],
)
def test_what_cannot_be_exported_is_refused_before_any_bytes(api_as, engineer, asked, status, words):
    response = api_as(engineer).get(API + asked)
    assert response.status_code == status
    assert words in response.json()["error"]["message"]


def test_notes_reach_a_header_and_standard_error(judged, api_as, engineer, capsys):
    response = api_as(engineer).get(f"{API}trl/")
    assert response.getvalue()
    call_command("export", "shop", "trl")
    assert "1 tied pair" in response["Tiebreak-Note"]
    assert "1 tied pair" in capsys.readouterr().err


def test_the_reason_for_an_empty_export_reaches_everyone(project, api_as, pages_as, engineer, capsys):
    reason = "Nothing to export: the project has no queries."
    response = api_as(engineer).get(f"{API}qrels/")
    assert response.getvalue() == b""
    assert reason in response["Tiebreak-Note"]
    assert "shop-qrels-empty.txt" in response["Content-Disposition"]
    call_command("export", "shop", "qrels")
    assert reason in capsys.readouterr().err
    assert reason in pages_as(engineer).get("/p/shop/exports/qrels/", follow=True).text


def test_a_models_run_has_the_order_of_rank(project, run_jobs, export, api_as, pages_as, engineer):
    add_graded_queries(project, queries=12)
    start_run(project, {"kind": "ranknet", "for_export": True})
    run_jobs()
    ranked = api_as(engineer).post("/api/v1/projects/shop/rank/", {"query_id": "q000"}).json()["results"]
    lines = [line.split() for line in export("run", split="test").splitlines()]
    assert [line[2] for line in lines if line[0] == "q000"] == [result["doc_id"] for result in ranked]
    assert "LinearModel" in json.loads(export("model", format="solr", model=1))["class"]
    assert "Open Model 1" in pages_as(engineer).get("/p/shop/exports/").text


@pytest.mark.django_db(transaction=True)
def test_an_export_shows_one_moment_and_holds_up_no_writer(project, judged, export, monkeypatch):
    monkeypatch.setattr(parts, "CANDIDATES_A_PART", 1)
    before, stream = export("qrels"), open_export(project, "qrels", {})

    def retire_everything():
        Query.objects.update(retired=True)
        connection.close()

    writer = threading.Thread(target=retire_everything)
    writer.start()
    writer.join()
    assert b"".join(stream.chunks).decode() == before
    assert export("qrels") == ""


@pytest.mark.django_db(transaction=True)
def test_a_download_that_is_broken_off_gives_its_connection_back(project, judged):
    stream = open_export(project, "judgments", {})
    assert not connection.get_autocommit()
    stream.chunks.close()
    assert connection.get_autocommit()
    assert Query.objects.update(retired=True) == 2
