import numpy as np
import pytest

from annotations.models import Candidate, Query
from evaluation.held_out.reports import held_out_report
from projects.models import Project
from tests.building import add_graded_queries, add_judgment, add_query
from training.reports.trend import trend_of
from training.reports.versions import version_history
from training.runs.starting import start_run

API, PAGES = "/api/v1/projects/shop/evaluation/", "/p/shop/evaluation/"


@pytest.fixture
def api(api_as, engineer):
    return api_as(engineer)


@pytest.fixture
def train(project, run_jobs):
    add_graded_queries(project, queries=60)

    def run():
        start_run(project, {"kind": "ranknet"})
        run_jobs()

    return run


def test_without_a_model_the_pages_say_what_to_do(project, pages_as, engineer, api):
    for path in ("versions/", "learning-curve/"):
        assert b"There is no model yet" in pages_as(engineer).get(PAGES + path).content
    assert api.get(API + "versions/").json()["versions"] == []
    assert api.get(API + "learning-curve/").status_code == 409


def test_versions_are_rescored_on_todays_labels(project, train, pages_as, engineer):
    Query.objects.filter(split="train", query_id__gt="q005").update(retired=True)
    train()
    then = held_out_report(project)["ndcg"]
    Query.objects.update(retired=False)
    train()
    for candidate in Candidate.objects.filter(query__split="test", doc_id="d000"):
        add_judgment(project, candidate, None, 3)
    history = version_history(project)
    first, second = history["versions"]
    assert first["ndcg"] == pytest.approx(held_out_report(project, "Model 1")["ndcg"])
    assert first["ndcg"] < then
    assert (first["promoted"], first["judgments"], second["judgments"]) == (True, 32, 320)
    assert second["step"]["difference"] == pytest.approx(second["ndcg"] - first["ndcg"])
    assert "from 32 to 320 judgments" in history["verdict"]
    assert b"Model 2" in pages_as(engineer).get(PAGES + "versions/").content


def test_the_learning_curve_comes_from_a_worker_and_ends_at_the_linear_model(
    project, train, api, run_jobs, pages_as, engineer
):
    train()
    assert api.get(API + "learning-curve/").status_code == 202
    run_jobs()
    points = api.get(API + "learning-curve/").json()["points"]
    assert [point["queries"] for point in points] == [2, 5, 10, 20, 40]
    assert points[0]["ndcg"] < points[-1]["ndcg"] == pytest.approx(held_out_report(project)["ndcg"], abs=0.01)
    assert b"from 160 to 320 judgments" in pages_as(engineer).get(PAGES + "learning-curve/").content


@pytest.mark.parametrize(
    ("outcome", "interval", "source", "trend"),
    [
        ("better", [0.01, 0.03], "grades", "rising"),
        ("unclear", [-0.004, 0.004], "grades", "flat"),
        ("unclear", [-0.004, 0.004], "preferences", "unclear"),
        ("unclear", [-0.1, 0.1], "grades", "unclear"),
    ],
)
def test_a_curve_is_flat_only_if_a_worthwhile_gain_is_ruled_out(outcome, interval, source, trend):
    doubling = {"outcome": outcome, "difference": np.mean(interval), "difference_ci": interval}
    assert trend_of(doubling, 1, 2, source)[0] == trend


def test_a_query_shows_text_votes_and_forces(project, train, api, pages_as, engineer):
    documents = {"a": {"title": "Oak <desk>"}, "b": {"title": "Lamp"}, "c": {"title": "Rug"}}
    a, b, _ = add_query(project, "shown", documents, split="test", features=np.eye(4)[:3])
    for left, right, vote in ((a, b, 0), (b, a, 1), (a, b, 0.5)):
        add_judgment(project, left, right, vote)
    train()
    found = api.get(f"{API}queries/{a.query_id}/").json()
    rows = {row["doc_id"]: row for row in found["ranking"]["results"]}
    predicted = 1 / (1 + np.exp(rows["b"]["score"] - rows["a"]["score"]))
    assert rows["a"]["force"] == pytest.approx(0.5 - 3 * predicted) == pytest.approx(-rows["b"]["force"])
    assert [rows["a"][name] for name in ("rank", "wins", "ties", "losses", "relevance")] == [1, 0, 1, 2, 0]
    assert (rows["c"]["force"], found["against"]["has_forces"]) == (None, False)
    assert b"Oak &lt;desk&gt;" in pages_as(engineer).get(f"{PAGES}queries/{a.query_id}/").content


def test_a_query_of_another_project_is_not_found(project, api):
    (candidate,) = add_query(Project.objects.create(slug="other"), "q", 1)
    for pk in (candidate.query_id, 10**30):
        assert api.get(f"{API}queries/{pk}/").status_code == 404
