import json
import subprocess
import sys

import numpy as np
import orjson
import pytest

from rankmath import Ranker
from rankmath.fitting.ranker import Member
from rankmath.fitting.scaling import Scaling
from rankmath.fitting.scorers import Trees
from tests.building import add_query, graded_rows
from tests.training.serving.engines import SCORERS, onnx_runtime
from tests.training.shop import DOCUMENTS as CATALOGUE
from tests.training.shop import add_shop, candidate_rows, import_rows, train
from training.serving.exports import FORMATS, obstacle
from training.serving.exports.elasticsearch import elasticsearch_model
from training.serving.exports.onnx_graph import onnx_model
from training.serving.exports.solr import solr_model
from training.serving.served import ServedModel, load_model

API = "/api/v1/projects/shop"


def awkward(values, seed):
    """Tiny, huge and heavy-tailed, far from zero, and whole numbers; with some missing."""
    columns = [
        values[:, 0] * 1e-8,
        np.exp(2 * values[:, 1]) * 1e5,
        2000 + 10 * values[:, 2],
        values[:, 3].round(),
    ]
    return np.where(np.random.default_rng(seed).random(values.shape) < 0.05, np.nan, np.column_stack(columns))


@pytest.fixture
def client(project, engineer, api_as):
    for number, values, grades in graded_rows(queries=50, candidates=10):
        add_query(
            project,
            f"q{number}",
            10,
            features=awkward(values, number),
            grades=grades,
            split="train" if number % 5 else "test",
        )
    return api_as(engineer)


DOCUMENTS = [
    {f"f{column + 1}": value for column, value in enumerate(row) if not np.isnan(value)}
    for row in awkward(np.random.default_rng(7).normal(size=(40, 4)), 7).tolist()
]
DOCUMENTS += DOCUMENTS[:3]


def ranked(client, number=1):
    candidates = [{"doc_id": f"{n:03}", "features": document} for n, document in enumerate(DOCUMENTS)]
    results = client.post(f"{API}/rank/", {"candidates": candidates, "model": number}).json()["results"]
    return np.array([result["score"] for result in sorted(results, key=lambda result: result["doc_id"])])


def assert_same_ranking(theirs, ours):
    assert np.argsort(theirs, kind="stable").tolist() == np.argsort(ours, kind="stable").tolist()
    np.testing.assert_allclose(np.subtract(theirs, theirs[0]), ours - ours[0], atol=2e-4, rtol=1e-5)


@pytest.mark.parametrize("kind", ["ranknet", "lambdamart", "ranknet-mlp"])
def test_each_engine_gives_the_order_of_rank(project, client, kind):
    train(project, kind, for_export=True)
    ours = ranked(client)
    assert len(set(ours)) > 10
    for format, scorer in SCORERS.items():
        response = client.get(f"{API}/models/1/download/{format}/")
        if kind == "ranknet-mlp" and format.endswith("search"):
            assert response.status_code == 409 and "neural network" in response.json()["error"]["message"]
        else:
            assert_same_ranking(scorer(response.content, DOCUMENTS), ours)


def test_onnx_also_takes_logarithms_missing_values_and_blends(project, client):
    models = [
        load_model(train(project, kind, scaling="fixed")) for kind in ("ranknet", "lambdamart", "ranknet-mlp")
    ]
    scaling = models[0].ranker.members[0].scaling
    assert scaling.tail.any() and len(scaling.flagged)
    assert_same_ranking(
        onnx_runtime(client.get(f"{API}/models/1/download/onnx/").content, DOCUMENTS), ranked(client)
    )
    assert "logarithms" in client.get(f"{API}/models/1/download/solr/").json()["error"]["message"]

    blend = Ranker(models[0].ranker.feature_names, tuple(model.ranker.members[0] for model in models))
    assert_same_ranking(
        onnx_runtime(onnx_model(blend, "blend"), DOCUMENTS), sum(ranked(client, n) for n in (1, 2, 3))
    )
    assert "blends" in obstacle(ServedModel(models[0].version, blend, models[0].recipe), "solr").cause


@pytest.mark.parametrize("threshold", [0.1, 0.5, -2.5, 3e-9, -3e-9, 2e-5, 123456.789, 2e8 + 1])
def test_values_on_either_side_of_a_threshold_go_the_same_way(threshold):
    stump = Trees(*map(np.array, ([0], [0, 0, 0], [threshold, 0, 0], [1, 1, 2], [2, 1, 2], [0.0, -1.0, 1.0])))
    ranker = Ranker(("x",), (Member(Scaling.identity(1), stump),))
    nearest = np.float32(threshold)
    values = np.array([nearest + step * np.spacing(nearest) for step in range(-2, 3)] + [np.nan], np.float32)
    documents = [{"x": value} for value in values[:-1]] + [{}]
    plugin = orjson.dumps(elasticsearch_model(ServedModel(None, ranker, None), "m"))
    files = {"solr": orjson.dumps(solr_model(ranker, "m")), "onnx": onnx_model(ranker, "m")}
    for format, scorer in SCORERS.items():
        assert_same_ranking(scorer(files.get(format, plugin), documents), ranker.predict(values[:, None]))


def test_our_json_scores_without_django(project, client, tmp_path):
    train(project, scaling="query")
    response = client.get(f"{API}/models/1/download/json/")
    assert response["Content-Disposition"] == 'attachment; filename="shop-model-1.json"'
    script = """
import json, sys, numpy, rankmath
model, documents = sys.stdin
ranker = rankmath.Ranker.from_json(model)
rows = [[row.get(name, numpy.nan) for name in ranker.feature_names] for row in json.loads(documents)]
print(ranker.predict(numpy.array(rows)).tolist())
assert "django" not in sys.modules
"""
    sent = response.content + orjson.dumps(DOCUMENTS)
    printed = subprocess.run(
        [sys.executable, "-c", script], input=sent, capture_output=True, check=True
    ).stdout
    assert json.loads(printed) == ranked(client).tolist()


def test_scaling_within_the_query_is_refused_with_the_remedy(project, client):
    train(project, scaling="query")
    for format in SCORERS:
        error = client.get(f"{API}/models/1/download/{format}/").json()["error"]
        assert error["code"] == "not_exportable"
        assert (
            "within the query" in error["message"] and "tiebreak train shop --for-export" in error["message"]
        )
    assert client.get(f"{API}/models/1/download/pickle/").status_code == 404
    assert client.get(f"{API}/models/2/download/json/").status_code == 404


def test_the_model_page_offers_what_the_model_can_take(project, engineer, annotator, pages_as):
    add_shop(project)
    train(project, scaling="fixed")
    train(project, for_export=True)
    pages = pages_as(engineer)
    with_text, for_export = (pages.get(f"/p/shop/models/{number}/").text for number in (1, 2))
    assert [format for format in FORMATS if f"/download/{format}/" in with_text] == ["json"]
    assert "an engine would not have" in with_text
    assert all(f"/download/{format}/" in for_export for format in ["json", *SCORERS])
    assert list(pages.get("/p/shop/models/2/download/solr/").json()["params"]["weights"]) == [
        "clicks",
        "sales",
    ]
    assert pages.get("/p/shop/models/1/download/solr/").status_code == 409
    assert pages_as(annotator).get("/p/shop/models/2/download/solr/").status_code == 403


@pytest.mark.parametrize("in_candidates", [False, True])
def test_a_model_that_ignores_the_query_is_refused(project, engineer, api_as, in_candidates):
    documents = [{"doc_id": doc_id, **fields} for doc_id, fields in CATALOGUE.items()]
    rows = [{**row, "clicks": len(row["doc_id"])} for row in candidate_rows()]
    if not in_candidates:
        rows = [{name: value for name, value in row.items() if name != "clicks"} for row in rows]
    import_rows(project, documents, rows)
    train(project, for_export=True)
    for format in SCORERS:
        message = api_as(engineer).get(f"{API}/models/1/download/{format}/").json()["error"]["message"]
        assert "None of its features depends on the query" in message and "--engine" in message
