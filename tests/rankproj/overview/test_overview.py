from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotations import report_cache
from annotations.models import Annotator, Candidate
from evaluation.duels.starting import start_duel
from tests.building import add_graded_queries, add_judgment, add_query, source_of
from tests.evaluation.duels import arena
from training.runs.promotion import promote
from training.runs.starting import start_run
from training.runs.versions import find_model

API, PAGE = "/api/v1/projects/shop/overview/", "/p/shop/overview/"


@pytest.fixture
def overview(admin, api_as, pages_as):
    """The API's answer, once the page has been seen to agree with it."""
    api, pages = api_as(admin), pages_as(admin)

    def read():
        found, page = api.get(API).json(), pages.get(PAGE)
        assert page.status_code == 200
        assert (found["next_step"] or {"title": "Counting"})["title"] in page.text
        return found

    return read


@pytest.fixture
def train(project, run_jobs):
    def run():
        start_run(project, {"kind": "ranknet"})
        run_jobs()

    return run


def judge_more(project, count):
    left, right = Candidate.objects.filter(query__split="train").order_by("pk")[:2]
    for _ in range(count):
        add_judgment(project, left, right, 1.0)


def test_each_role_lands_on_its_own_page(annotator, engineer, pages_as):
    assert pages_as(engineer).get("/p/shop/").url == PAGE
    assert pages_as(annotator).get("/p/shop/").url == reverse("desk", args=["shop"])
    assert pages_as(annotator).get(PAGE).status_code == 403


def test_it_says_when_more_labels_have_stopped_helping(project, overview, train, admin, pages_as, run_jobs):
    def add_easy_queries(numbers, split):
        for number in numbers:
            features = [[number % 7 + place + 0.1 * (number % 3) * place**2] for place in range(4)]
            add_query(project, f"q{number}", 4, split=split, features=features, grades=[0, 1, 1, 2])

    add_easy_queries(range(20), "test")
    add_easy_queries(range(20, 30), "train")
    train()
    assert overview()["history"]["trend"] == "withheld"
    add_easy_queries(range(30, 60), "train")
    train()
    promote(find_model(project, 2))
    overview()
    run_jobs()
    found = overview()
    assert (found["history"]["trend"], found["next_step"]["title"]) == (
        "flat",
        "Find out where the model fails",
    )
    assert pages_as(admin).get(PAGE).context["learning_chart"].figures["series"][1]["x"] == [40, 160]

    worse = arena.add_run(project, "engine", noise=100)
    start_duel(project, "Model 2", worse.name)
    assert overview()["next_step"]["title"] == "The work is finished"


def test_progress_counts_what_counts_and_pace_counts_work(project, overview):
    trained, held_out = add_query(project, "a", 2), add_query(project, "b", 2, split="test")
    add_query(project, "unjudged", 2)
    now = timezone.now()
    add_judgment(project, *trained, 0.0, by="annotator", given_at=now - timedelta(days=8), active_ms=9000)
    add_judgment(project, *trained, 1.0, by="annotator", given_at=now - timedelta(days=1), active_ms=3000)
    add_judgment(project, *trained, 1.0, by="excluded", given_at=now - timedelta(days=30))
    add_judgment(project, *held_out, 1.0, source=source_of(project))
    Annotator.objects.filter(name="excluded").update(excluded=True)

    progress = overview()["progress"]
    assert progress["train"] == {"queries": 2, "judged_queries": 1, "judgments": 1}
    assert progress["test"] == {"queries": 1, "judged_queries": 1, "judgments": 1}
    assert (progress["annotators"], progress["median_seconds"], progress["last_week"]) == (1, 3, 1)
    assert [day["judgments"] for day in progress["days"]] == [0] * 5 + [1] + [0] * 6 + [1, 0]


def test_a_large_project_is_counted_by_a_worker(project, overview, train, run_jobs, monkeypatch):
    add_graded_queries(project)
    train()
    monkeypatch.setattr(report_cache, "SMALL_JUDGMENTS", 10)
    assert overview()["progress"] is None
    run_jobs()
    assert overview()["progress"]["judgments"] == 320
    judge_more(project, 1)
    assert not overview()["progress"]["freshness"]["current"]


@pytest.mark.parametrize("models", [1, 4])
def test_the_page_reads_stored_figures_in_a_bounded_number_of_queries(
    project, admin, pages_as, train, models
):
    add_graded_queries(project)
    for _ in range(models):
        train()
    promote(find_model(project, models))
    pages = pages_as(admin)
    pages.get(PAGE)
    with CaptureQueriesContext(connection) as queries:
        assert "Keep judging" in pages.get(PAGE).text
    assert len(queries) <= 42
