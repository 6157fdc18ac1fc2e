"""Exports are loaded by the tools that they are for."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import pytrec_eval

from annotations.data import parts
from annotations.data.rankings import publish_ranking, write_scores
from annotations.index import load_index
from annotations.models import Field, Ranking
from rankproj.exports.catalogue import open_export
from tests.building import add_judgment, add_query

pytestmark = pytest.mark.slow
QUERIES, SIZE = 12, 5


@pytest.fixture
def saved(project, tmp_path):
    def save(name, **options):
        stream = open_export(project, name, options)
        (tmp_path / stream.filename).write_bytes(b"".join(stream.chunks))
        return str(tmp_path / stream.filename)

    return save


@pytest.fixture
def features(project, monkeypatch):
    """Votes that follow the first feature, with gaps in the second, and digits and colons in the text."""
    monkeypatch.setattr(parts, "CANDIDATES_A_PART", 40)
    random = np.random.default_rng(0)
    values = random.normal(size=(QUERIES, SIZE, 2)).astype(np.float32)
    values[:, :, 0] = np.sort(random.normal(np.arange(SIZE), 0.1, (QUERIES, SIZE)))
    values[:, ::2, 1] = np.nan
    for number, rows in enumerate(values):
        titles = {f"{n}:7 #{n}": {"title": f"desk {n}"} for n in range(SIZE)}
        candidates = add_query(project, str(number), titles, text="desk #2\n3:4", features=rows.tolist())
        for worse, better in pairwise(candidates):
            add_judgment(project, better, worse, 1)
    return values.reshape(-1, 2)


def puts_the_best_first(scores):
    return (scores.reshape(QUERIES, SIZE).argmax(axis=1) == SIZE - 1).all()


@pytest.mark.filterwarnings("ignore:.*Text file input")
def test_xgboost_trains_on_letor(features, saved):
    import xgboost

    data = xgboost.DMatrix(saved("letor") + "?format=libsvm", nthread=1)
    assert data.get_group().tolist() == [SIZE] * QUERIES
    read = data.get_data()[:, 1:3]
    assert read.nnz == np.count_nonzero(~np.isnan(features)), "What is missing is not zero."
    np.testing.assert_allclose(read.toarray(), np.nan_to_num(features), rtol=1e-6)
    model = xgboost.train({"objective": "rank:ndcg", "nthread": 1, "min_child_weight": 0}, data, 5)
    assert puts_the_best_first(model.predict(data))


def test_both_rankers_train_on_letor_as_scikit_learn_reads_it(features, saved):
    from lightgbm import LGBMRanker
    from sklearn.datasets import load_svmlight_file
    from xgboost import XGBRanker

    values, grades, qids = load_svmlight_file(saved("letor"), query_id=True)
    assert qids.tolist() == np.repeat(range(QUERIES), SIZE).tolist()
    np.testing.assert_array_equal(values[:, :2].toarray().astype(np.float32), np.nan_to_num(features))
    assert values.shape[1] > 2, "Features computed from text are there too."
    small = {"n_estimators": 5, "n_jobs": 1, "min_child_weight": 0}
    assert puts_the_best_first(XGBRanker(**small).fit(values, grades, qid=qids).predict(values))
    ranker = LGBMRanker(**small, min_child_samples=2, verbose=-1)
    assert puts_the_best_first(ranker.fit(values, grades, group=np.bincount(qids)).predict(values))


def test_lightgbm_trains_on_its_table(project, features, saved):
    import lightgbm

    for field, name in zip(Field.objects.filter(packed=True), ['a "b", c', "a [b]: c"], strict=True):
        Field.objects.filter(pk=field.pk).update(name=name)
    path = saved("lightgbm")
    np.testing.assert_array_equal(pl.read_csv(path).to_numpy()[:, 2:4].astype(np.float32), features)
    options = {"header": True, "group_column": "name:qid", "min_data_in_leaf": 2, "verbose": -1}
    data = lightgbm.Dataset(path, params=options).construct()
    assert data.get_group().tolist() == [SIZE] * QUERIES
    model = lightgbm.train({**options, "objective": "lambdarank", "num_threads": 1}, data, 5)
    assert puts_the_best_first(model.predict(path, data_has_header=True))


def test_trec_eval_scores_a_run_against_qrels(project, features, saved):
    ranking = Ranking.objects.create(project=project, name="first feature", kind="imported")
    write_scores(ranking, load_index(project), features[:, 0])
    publish_ranking(ranking)
    with Path(saved("qrels")).open() as qrels, Path(saved("run", ranking="first feature")).open() as run:
        evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), {"ndcg"})
        scores = evaluator.evaluate(pytrec_eval.parse_run(run))
    assert [query["ndcg"] for query in scores.values()] == [1] * QUERIES


def test_trl_has_one_type_for_each_column_as_arrow_needs(features, saved):
    table = pl.read_ndjson(saved("trl"))
    texts = ["prompt", "chosen", "rejected", "query_id", "split", "chosen_id", "rejected_id"]
    assert table.schema == {**dict.fromkeys(texts, pl.String), "probability": pl.Float64}
    assert len(table.drop_nulls()) == QUERIES * (SIZE - 1)
