import numpy as np
import pytest

from annotations import report_cache
from annotations.models import Candidate, Judgment, Query
from evaluation.held_out.reports import held_out_report
from projects.models import Job, Project
from tests.building import add_graded_queries, add_judgment, add_query
from training.reports.trend import one_answer, trend_of
from training.reports.versions import version_history
from training.runs.starting import start_run

API, PAGES = "/api/v1/projects/shop/evaluation/", "/p/shop/evaluation/"


@pytest.fixture
def api(api_as, engineer):
    return api_as(engineer)


@pytest.fixture
def train(project, run_jobs):
    add_graded_queries(project, queries=60)

    def run(**options):
        start_run(project, {"kind": "ranknet", **options})
        run_jobs()

    return run


def test_without_a_model_the_pages_say_what_to_do(project, pages_as, engineer, api):
    for path in ("try/", "learning-curve/"):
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
    assert b"Model 2" in pages_as(engineer).get(PAGES + "learning-curve/").content


def test_the_learning_curve_comes_from_a_worker_and_ends_at_the_linear_model(
    project, train, api, run_jobs, pages_as, engineer
):
    train()
    assert api.get(API + "learning-curve/").status_code == 202
    run_jobs()
    points = api.get(API + "learning-curve/").json()["points"]
    assert [point["queries"] for point in points] == [2, 5, 10, 20, 40]
    assert points[0]["ndcg"] < points[-1]["ndcg"] == pytest.approx(held_out_report(project)["ndcg"], abs=0.01)
    verdict = api.get(API + "learning-curve/").json()["verdict"]
    assert "from 160 to 320 judgments" in verdict
    assert api.get(API + "versions/").json()["verdict"] == verdict
    for page in (PAGES + "learning-curve/", "/p/shop/overview/"):
        assert pages_as(engineer).get(page).text.count(verdict) == 1


def test_a_large_projects_curve_is_fitted_only_when_asked_for(project, train, run_jobs, monkeypatch):
    train()
    monkeypatch.setattr(report_cache, "SMALL_CANDIDATES", 0)
    assert version_history(project, wait=True)["trend"] == "withheld"
    assert not Job.objects.filter(kind="learning_curve").exists()
    assert version_history(project, fit_curve=True)["curve_job"]
    run_jobs()
    assert "from 160 to 320 judgments" in version_history(project)["verdict"]
    add_judgment(project, Candidate.objects.filter(query__split="train").first(), None, 3)
    later = version_history(project, wait=True)
    assert later["points"] and later["freshness"]["current"]
    assert not version_history(project, fit_curve=True)["freshness"]["current"]
    Job.objects.filter(status="queued").delete()
    train()
    assert version_history(project, wait=True)["points"] == []


def test_with_no_training_judgments_there_is_no_curve(project, train, run_jobs):
    train()
    Query.objects.filter(split="train", query_id__gt="q001").update(retired=True)
    Judgment.objects.filter(query__split="train").delete()
    version_history(project)
    run_jobs()
    assert version_history(project)["verdict"].startswith("No curve yet")


@pytest.mark.parametrize(("options", "speaks"), [({}, True), ({"scaling": "query"}, False)])
def test_only_models_that_differ_in_judgments_alone_speak_of_judgments(
    project, train, options, speaks, monkeypatch
):
    monkeypatch.setattr(
        "training.reports.versions.trend_of",
        lambda _, *counts: {"trend": "rising", "verdict": str(counts[:2])},
    )
    Query.objects.filter(split="train", query_id__gt="q025").update(retired=True)
    train(**options)
    Query.objects.update(retired=False)
    train()
    assert (version_history(project)["verdict"] == "(136, 320)") == speaks


@pytest.mark.parametrize(
    ("curve", "models", "answer"),
    [("flat", "unclear", "flat"), ("unclear", "flat", "unclear"), ("flat", "rising", "rising")],
)
def test_the_curve_answers_unless_the_models_clearly_gained(curve, models, answer):
    assert one_answer({"trend": curve}, {"trend": models}) == {"trend": answer}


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
    assert trend_of(doubling, 1, 2, source)["trend"] == trend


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


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"scaling": "query"},
        {"kind": "lambdamart", "scaling": "fixed"},
        {"kind": "ranknet-mlp", "scaling": "fixed"},
    ],
)
def test_the_reasons_are_those_of_rank_and_add_up_to_the_gaps(project, train, api, options):
    features = np.random.default_rng(0).normal(size=(30, 4))
    features[3, 1] = np.nan
    candidates = add_query(project, "long", 30, split="test", features=features)
    train(**options)
    ranked = api.post(
        "/api/v1/projects/shop/rank/", {"query_id": "long", "model": 1, "explain": True}, format="json"
    ).json()["results"]
    for one, grade in ((ranked[0], 0), (ranked[1], 1), (ranked[-1], 3)):
        add_judgment(project, next(c for c in candidates if c.doc_id == one["doc_id"]), None, grade)
    found = api.get(f"{API}queries/{candidates[0].query_id}/?count=30").json()

    scores = {one["doc_id"]: one["score"] for one in ranked}
    parts = {
        one["doc_id"]: {part["name"]: part["contribution"] for part in one["explanation"]["features"]}
        for one in ranked
    }
    for row in found["ranking"]["results"]:
        gap = scores[row["doc_id"]] - np.mean(list(scores.values()))
        assert sum(reason["effect"] for reason in row["reasons"]) == pytest.approx(gap, abs=0.005)
        moved = {
            name: part - np.mean([other[name] for other in parts.values()])
            for name, part in parts[row["doc_id"]].items()
        }
        largest = max(moved, key=lambda name: abs(moved[name]))
        assert (row["reasons"][0]["name"], row["reasons"][0]["effect"]) == (
            largest,
            pytest.approx(moved[largest]),
        )
    assert not any(row["reasons"] for row in found["against"]["results"])

    (pair,), (buried,) = found["wrong_pairs"], found["buried"]
    above, below, reason = pair["above"]["doc_id"], pair["below"]["doc_id"], pair["reasons"][0]
    assert (above, below, buried["doc_id"]) == (ranked[0]["doc_id"], ranked[-1]["doc_id"], below)
    assert reason["effect"] == pytest.approx(parts[above][reason["name"]] - parts[below][reason["name"]])
    assert found["ranking"]["results"][buried["position"] - 1]["doc_id"] == below


def test_a_query_of_another_project_is_not_found(project, api):
    (candidate,) = add_query(Project.objects.create(slug="other"), "q", 1)
    for pk in (candidate.query_id, 10**30):
        assert api.get(f"{API}queries/{pk}/").status_code == 404
