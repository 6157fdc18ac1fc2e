from datetime import timedelta
from io import StringIO

import numpy as np
import orjson
import polars as pl
import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command

from annotations.clicks.counts import load_counts
from annotations.importing.jobs import look_for_leftovers
from annotations.importing.starting import import_files
from annotations.importing.withdrawing import start_withdrawal
from annotations.models import ClickBlock, Import, Judgment, Query, Question
from projects.errors import Refusal
from tests.building import graded_rows
from tests.formats.test_click_logs import event, lines
from tests.training.shop import import_rows, train
from training.clicks.report import click_report
from training.clicks.traffic import draw_by_traffic
from training.runs.versions import load_ranker

ROWS = list(graded_rows(queries=30))
HELD_OUT, TRAINING = range(0, 30, 3), [number for number in range(30) if number % 3]
API = "/api/v1/projects/shop/"


def add_candidates(project):
    """The logged order is that of the documents' numbers, which has nothing to do with their grades."""
    rows = [
        {
            "query_id": f"q{n}",
            "query": f"Thing {n}",
            "split": "train" if n % 3 else "test",
            "doc_id": f"d{row}",
        }
        | {"rank": row + 1, "f1": own[0], "f2": own[1]}
        for n, values, _ in ROWS
        for row, own in enumerate(values.tolist())
    ]
    import_rows(project, rows)


def add_grades(project, queries):
    grades = ((n, row, grade) for n in queries for row, grade in enumerate(ROWS[n][2].tolist()))
    import_rows(
        project, [{"query_id": f"q{n}", "doc_id": f"d{row}", "grade": grade} for n, row, grade in grades]
    )


def log(searches, queries=range(30), misleading=False):
    """A search's rows depend on its number alone, so that two files can share it."""
    rows = []
    for search in searches:
        n = queries[search % len(queries)]
        grades = 2 - ROWS[n][2] if misleading else ROWS[n][2]
        clicked = np.random.default_rng(search).random(8) < (0.05 + 0.45 * grades) / np.arange(1, 9)
        own = {"search_id": f"visit-{search}", "query": f"thing {n}", "ip": "192.0.2.7"}
        rows += [
            own | {"doc_id": f"d{r}", "position": r + 1, "clicked": int(c)} for r, c in enumerate(clicked)
        ]
    return rows


def ingest(project, content, **options):
    return import_files(project, [ContentFile(content.encode(), name="log")], **options)


def cells(project):
    counts = load_counts(project)
    return counts.cells.join(counts.queries, "query_key").drop("query_key").sort("query", "doc_id").to_dicts()


def plainly_counted(rows):
    found = pl.DataFrame(rows).group_by("query", "doc_id").agg(pl.len(), pl.col("clicked").sum())
    return sorted(found.rows())


def counted(project):
    return [(cell["query"], cell["doc_id"], cell["shown"], cell["clicks"]) for cell in cells(project)]


def test_days_that_overlap_count_each_search_once_and_each_can_be_withdrawn(project, run_jobs, monkeypatch):
    monkeypatch.setattr("annotations.clicks.counts.ROWS_IN_HAND", 200)
    monkeypatch.setattr("annotations.importing.click_logs.ROWS_IN_HAND", 100)
    monkeypatch.setattr("formats.records.BATCH_ROWS", 100)
    # Tuesday's file begins in the middle of a search.
    monday, tuesday = log(range(40)), log(range(30, 70))[3:]
    second, first = import_rows(project, tuesday), import_rows(project, monday)
    assert (second.summary["counts"]["searches"], first.summary["counts"]["searches"]) == (40, 30)
    assert counted(project) == plainly_counted(log(range(70)))

    blocks = ClickBlock.objects.count()
    assert not any(import_rows(project, monday[::-1]).summary["counts"].values())
    assert ClickBlock.objects.count() == blocks

    start_withdrawal(second, None)
    run_jobs()
    assert counted(project) == plainly_counted(monday)
    import_rows(project, tuesday)
    assert counted(project) == plainly_counted(log(range(70)))


@pytest.mark.parametrize("step", [1, -1])
def test_ubi_queries_and_events_meet_across_imports(project, step):
    queries = [
        {"query_id": "s1", "user_query": "Desk", "query_response_hit_ids": ["a", "b"]},
        {"query_id": "s2", "user_query": "desk", "query_response_hit_ids": []},
    ]
    events = [event("click", "b"), event("click", "b"), event("purchase", "b")]
    events += [event("impression", doc_id, place, query_id="s2") for place, doc_id in enumerate("ab")]
    events += [event("click", "a", query_id="s2"), event("click", "a", query_id="unknown")]
    for records in (queries, events)[::step]:
        ingest(project, lines(*records))
    names = "doc_id", "position", "searches", "shown", "clicks", "purchases"
    assert [[cell[name] for name in names] for cell in cells(project)] == [
        ["a", 1, 2, 2, 1, 0],
        ["b", 2, 2, 2, 1, 1],
    ]


def test_nothing_of_a_visitor_is_kept(project, settings, run_jobs):
    content = pl.DataFrame(log(range(5))).write_csv()
    preview = ingest(project, content, dry_run=True)
    assert not ClickBlock.objects.exists()
    ingest(project, content)
    with pytest.raises(Refusal, match="no position"):
        ingest(project, content.replace("d1,2", "d1,0"))
    assert len(list(settings.MEDIA_ROOT.glob("imports/*"))) == 1

    Import.objects.filter(pk=preview.pk).update(created_at=preview.created_at - timedelta(minutes=61))
    look_for_leftovers()
    run_jobs()
    assert not list(settings.MEDIA_ROOT.glob("imports/*"))
    blocks = [pl.read_parquet(bytes(block.rows)).rows() for block in ClickBlock.objects.all()]
    stored = repr([list(Import.objects.values()), list(project.jobs.values()), blocks])
    assert "thing 1" in stored and "192.0.2.7" not in stored and "visit-" not in stored


@pytest.mark.slow
def test_clicks_alone_give_a_model_and_people_decide_how_far_they_count(project, engineer, api_as, pages_as):
    client = api_as(engineer)
    honest = import_rows(project, log(range(1200)))
    assert client.get(f"{API}overview/").json()["next_step"]["title"] == "Choose queries by traffic"
    add_candidates(project)
    assert client.get(f"{API}overview/").json()["next_step"]["title"] == "Train a first model on the clicks"
    train(project)
    add_grades(project, HELD_OUT)
    report = client.get(f"{API}evaluation/").json()
    assert report["ndcg"] > 0.85 and not Judgment.objects.filter(query__split="train").exists()
    assert client.get(f"{API}overview/").json()["next_step"]["kind"] == "duel"

    found = client.get(f"{API}clicks/").json()
    assert found["weight"] == {"model": 1, "share": 1, "checked": False}
    assert found["coverage"]["teaching_queries"] == 20 and found["log"]["searches"] == 1200
    assert found["agreement"]["corrected"]["mean"] > found["agreement"]["raw"]["mean"] > 0.5
    assert "assumed to fall" in pages_as(engineer).get("/p/shop/clicks/").text

    add_grades(project, TRAINING[:5])
    Import.objects.filter(pk=honest.pk).update(status=Import.Status.WITHDRAWN)
    import_rows(project, log(range(1200), misleading=True))
    train(project)
    assert click_report(project)["weight"] == {"model": 2, "share": 0, "checked": True}


@pytest.mark.slow
def test_clicks_on_held_out_queries_never_train(project):
    add_candidates(project)
    import_rows(project, log(range(400), TRAINING))
    before = load_ranker(train(project)).to_json()
    moved = [row | {"position": 12 - row["position"]} for row in log(range(1000, 1400), HELD_OUT)]
    import_rows(project, log(range(400, 800), HELD_OUT, misleading=True) + moved)
    assert load_ranker(train(project)).to_json() == before


def test_pairs_where_clicks_and_the_ranker_disagree_go_to_the_desk_once(project, engineer, api_as, run_jobs):
    client = api_as(engineer)
    assert client.post(f"{API}clicks/ask/").status_code == 409
    add_candidates(project)
    import_rows(project, log(range(900)))
    for _ in range(2):
        assert client.post(f"{API}clicks/ask/", {"pairs": 5}).status_code == 202
        run_jobs()
    asked = Question.objects.filter(reason=Judgment.Reason.DOUBTED)
    assert len(asked) == len({question.query_id for question in asked}) == 5
    for question in asked:
        grades = ROWS[int(question.query.query_id[1:])][2]
        higher, lower = sorted(int(side.doc_id[1:]) for side in (question.left, question.right))
        assert question.query.split == "train" and grades[lower] > grades[higher]
    import_rows(project, [{"doc_id": f"d{row}", "title": f"Item d{row}"} for row in range(30)])
    example = client.get(f"{API}clicks/").json()["disagreements"]["examples"][0]
    assert all(example[f"{side}_title"] == f"Item {example[side]}" for side in ("clicked", "ranked"))


def test_a_sample_by_traffic_brings_queries_with_the_results_that_were_shown(project):
    def choose(count):
        call_command("clicks", "shop", "--choose", str(count), "--json", stdout=(printed := StringIO()))
        return orjson.loads(printed.getvalue())["coverage"]

    import_rows(project, log(range(90), [0] * 60 + list(range(30))))
    assert choose(5)["candidates"] == 0
    first = set(Query.objects.values_list("text", flat=True))
    assert len(first) == 5 and "thing 0" in first
    import_rows(project, [{"doc_id": f"d{row}", "title": f"Title {row}"} for row in range(6)])
    assert choose(8) == choose(8)
    assert Query.objects.count() == 8 and choose(8)["shown_candidates"] == 8 * 6
    assert project.rankings.get().name == "imported rank"


def test_a_query_is_drawn_in_proportion_to_its_searches():
    keys = np.random.default_rng(0).integers(0, 2**64, (3000, 3), np.uint64)
    drawn = [draw_by_traffic(own, np.array([6, 3, 1]), 1)[0] for own in keys]
    assert np.bincount(drawn) / len(keys) == pytest.approx([0.6, 0.3, 0.1], abs=0.03)
