import numpy as np
import pytest

from annotations.data.rankings import load_scores
from annotations.index import load_index
from annotations.models import Field
from projects.models import Project
from tests.building import add_graded_queries, add_query, graded_rows
from tests.training.shop import DOCUMENTS, add_shop, candidate_rows, train
from training.runs.promotion import promote

URL = "/api/v1/projects/shop/rank/"


@pytest.fixture
def post(engineer, api_as):
    client = api_as(engineer)
    return lambda body: client.post(URL, body)


@pytest.fixture
def scores(post):
    def ask(**body):
        response = post(body)
        assert response.status_code == 200, response.json()
        return {result["doc_id"]: result["score"] for result in response.json()["results"]}

    return ask


@pytest.fixture
def model(project):
    add_graded_queries(project)
    return train(project, scaling="fixed")


def evaluated(version, query_id):
    index = load_index(version.project, query_pks=[version.project.queries.get(query_id=query_id).pk])
    return dict(zip(index.doc_ids, load_scores(version.ranking, index).tolist(), strict=True))


def first_query():
    values = next(graded_rows())[1].tolist()
    return [
        {"doc_id": f"d{n:03}", "features": {f"f{c + 1}": v for c, v in enumerate(row)}}
        for n, row in enumerate(values)
    ]


@pytest.mark.parametrize("scaling", ["fixed", "query"])
def test_stored_and_sent_features_get_the_scores_that_evaluation_saw(project, scores, scaling):
    add_graded_queries(project)
    expected = evaluated(train(project, scaling=scaling), "q000")
    assert list(scores(query_id="q000").items()) == sorted(expected.items(), key=lambda item: -item[1])
    assert scores(query_id="q000", candidates=["d003", {"doc_id": "d001"}]) == {
        d: expected[d] for d in ("d001", "d003")
    }
    assert scores(candidates=first_query()[::-1]) == expected
    assert (
        scores(candidates=[{**c, "features": list(c["features"].values())} for c in first_query()])
        == expected
    )


def test_sent_text_gets_the_scores_that_evaluation_saw(project, scores, post):
    add_shop(project)
    expected = evaluated(train(project), "q0")
    rows = [row for row in candidate_rows() if row["query_id"] == "q0"]
    by_id = [{"doc_id": r["doc_id"], "features": {"rank": r["rank"], "clicks": r["clicks"]}} for r in rows]
    in_full = [{**c, "doc_id": f"new {c['doc_id']}", "fields": DOCUMENTS[c["doc_id"]]} for c in by_id]
    assert scores(query_id="q0") == scores(query="Red desk", candidates=by_id) == expected
    assert scores(query="red desk", candidates=in_full) == {
        f"new {d}": score for d, score in expected.items()
    }

    answer = post({"query": "blue sofa", "candidates": list(DOCUMENTS)}).json()
    assert answer["results"][0]["doc_id"] == "blue-sofa"
    assert answer["missing_features"] == ["clicks", "rank", "reciprocal_rank"]
    assert "query's text" in post({"candidates": in_full}).json()["error"]["message"]
    misspelt = post({"query": "desk", "candidates": [{"doc_id": "a", "fields": {"titel": "Desk"}}]})
    assert "candidates.0.fields.titel" in misspelt.json()["error"]["fields"]


def test_a_list_of_long_texts_is_matched_in_parts_with_the_same_scores(project, scores, monkeypatch):
    add_shop(project)
    train(project)
    body = {
        "query": "red sofa",
        "candidates": [{"doc_id": f"new {n}", "fields": one} for n, one in DOCUMENTS.items()],
    }
    whole = scores(**body)
    monkeypatch.setattr("training.serving.ranking.BATCH_CHARACTERS", 100)
    assert scores(**body) == whole and len(set(whole.values())) > 2


def test_new_candidates_join_a_stored_list_and_sent_values_win(model, scores):
    stored, (first, second, *_) = evaluated(model, "q000"), first_query()
    sent = ["d002", {**first, "doc_id": "new"}, {**second, "doc_id": "d003"}]
    assert scores(query_id="q000", candidates=sent) == {
        "d002": stored["d002"],
        "new": stored["d000"],
        "d003": stored["d001"],
    }


def test_ties_go_by_id_and_not_by_the_order_sent(model, scores):
    assert list(scores(candidates=[{"doc_id": d, "features": [1, 2, 3, 4]} for d in ("b", 7, "007")])) == [
        "007",
        "7",
        "b",
    ]


def test_a_feature_left_out_is_missing_unless_its_format_leaves_out_zeros(project, model, post, scores):
    partial = [{"doc_id": "a", "features": {"f1": 1, "f3": None}}]
    assert post({"candidates": partial}).json()["missing_features"] == ["f2", "f3", "f4"]
    Field.objects.update(sparse=True)
    train(project, scaling="fixed")
    assert scores(candidates=partial, model=2) == scores(
        candidates=[{"doc_id": "a", "features": [1, 0, None, 0]}], model=2
    )


def test_a_feature_that_came_after_the_model_is_ignored(project, model, scores):
    add_query(project, "later", 1, features=[[1, 2, 3, 4, 5]])
    sent = [{"doc_id": d, "features": {"f1": 1, **more}} for d, more in (("a", {}), ("b", {"f5": 9}))]
    assert len(set(scores(candidates=sent).values())) == 1


def test_the_promoted_model_answers_unless_another_is_named(project, model, post):
    second = train(project, "pointwise")
    assert [post({"query_id": "q000", **named}).json()["model"] for named in ({}, {"model": 2})] == [1, 2]
    promote(second)
    assert post({"query_id": "q000"}).json()["model"] == 2
    assert post({"query_id": "q000", "model": 3}).status_code == 404


@pytest.mark.parametrize(("kind", "slack"), [("ranknet", 1e-5), ("lambdamart", 1e-5), ("ranknet-mlp", 0.2)])
def test_contributions_add_up_to_each_score(project, post, kind, slack):
    add_graded_queries(project)
    train(project, kind)
    results = post({"candidates": first_query(), "explain": True}).json()["results"]
    assert np.ptp([result["explanation"]["base"] for result in results]) < slack
    sent, weight = (
        {c["doc_id"]: c["features"] for c in first_query()},
        dict.fromkeys(["f1", "f2", "f3", "f4"], 0),
    )
    for result in results:
        parts = result["explanation"]["features"]
        assert result["explanation"]["base"] + sum(p["contribution"] for p in parts) == pytest.approx(
            result["score"]
        )
        assert {p["name"]: p["value"] for p in parts} == pytest.approx(sent[result["doc_id"]])
        weight = {p["name"]: weight[p["name"]] + abs(p["contribution"]) for p in parts}
    assert min(weight["f1"], weight["f2"]) > max(weight["f3"], weight["f4"])


def test_bad_requests_name_their_cause(model, post):
    def one(**candidate):
        return {"candidates": [{"doc_id": "ok", "features": {"f1": 0}}, {"doc_id": "a", **candidate}]}

    cases = [
        ({}, "Send candidates"),
        ([], "Expected a dictionary"),
        ({"candidates": []}, "1 to 10,000"),
        ({"candidates": list(range(10_001))}, "1 to 10,000"),
        ({"candidates": ["a", "a"]}, "twice"),
        ({"candidates": [None]}, "candidates.0.doc_id"),
        ({"query_id": "q000", "modle": 2}, "modle"),
        ({"query_id": "q\0"}, "query_id"),
        ({"query_id": "q000", "model": 10**12}, "model"),
        ({"query_id": "q000", "candidates": ["d999"]}, "d999"),
        (one(), "Send its features"),
        (one(doc_id="a\0"), "candidates.1.doc_id"),
        (one(title="Desk"), "candidates.1.title"),
        (one(features={"f1": "2"}), "candidates.1.features.f1"),
        (one(features={"f1": True}), "candidates.1.features.f1"),
        (one(features={"f1": [1]}), "candidates.1.features.f1"),
        (one(features={"f1": 1e39}), "candidates.1.features.f1"),
        (one(features={"F1": 1}), "no feature or field of this name"),
        (one(features=[1, 2]), "takes 4 numbers (f1, f2, f3, f4), not 2"),
        (one(features=3), "candidates.1.features"),
        (one(fields={"f1": {}}), "candidates.1.fields.f1"),
        (one(fields={"f1": "high"}), "candidates.1.fields.f1"),
        (one(fields={"f1": "x" * 1_000_001}), "1,000,000 characters"),
    ]
    for body, cause in cases:
        response = post(body)
        assert response.status_code == 400 and cause in response.json()["error"]["message"], response.json()


def test_extreme_values_get_a_finite_score(model, scores):
    assert np.isfinite(scores(candidates=[{"doc_id": "a", "features": [3e38, -3e38, 1e-45, 0]}])["a"])


def test_another_projects_query_is_not_found(model, post):
    add_query(Project.objects.create(slug="other", name="Other"), "theirs", 2)
    assert post({"query_id": "theirs"}).status_code == 404


def test_a_retired_query_has_no_candidates(project, model, post):
    project.queries.update(retired=True)
    assert post({"query_id": "q000", "explain": True}).json() == {
        "model": 1,
        "results": [],
        "missing_features": [],
    }


def test_it_needs_a_model_and_an_engineer(post, api_as, annotator):
    assert post({"query_id": "q000"}).json()["error"]["code"] == "no_model"
    assert api_as(annotator).post(URL, {"query_id": "q000"}).status_code == 403


def test_sent_features_take_few_statements(model, scores, django_assert_max_num_queries):
    with django_assert_max_num_queries(4):
        scores(candidates=first_query())
