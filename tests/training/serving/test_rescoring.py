import numpy as np
import pytest

from annotations.data.rankings import load_scores, visible_rankings
from annotations.importing.withdrawing import start_withdrawal
from annotations.index import load_index
from annotations.models import Candidate, Ranking
from projects.jobs import enqueue
from tests.training.shop import add_shop, import_rows, train
from training.features import compute_features
from training.runs.versions import load_ranker, load_recipe
from training.serving import rescoring

NEW_CANDIDATE = {"query_id": "q0", "doc_id": "new", "title": "Red desk lamp", "clicks": 0.5}


@pytest.fixture
def models(project):
    add_shop(project)
    return [train(project, scaling="query"), train(project, scaling="fixed")]


@pytest.fixture
def scored_queries(monkeypatch):
    seen = set()

    def compute(index, *arguments):
        seen.update(index.query_ids)
        return compute_features(index, *arguments)

    monkeypatch.setattr(rescoring, "compute_features", compute)
    return seen


def assert_current(project, models):
    index = load_index(project)
    for version in models:
        expected = load_ranker(version).predict(compute_features(index, load_recipe(version)), index.offsets)
        np.testing.assert_array_equal(load_scores(version.ranking, index), expected)


@pytest.mark.parametrize(
    "row",
    [
        NEW_CANDIDATE,
        {"query": "tall desk", "doc_id": "red-desk"},
        {"doc_id": "red-desk", "title": "Blue lamp"},
        {"query_id": "q0", "doc_id": "red-desk", "clicks": 40},
        {"query_id": "q0", "doc_id": "red-desk", "rank": 40},
    ],
)
def test_models_follow_an_import_and_its_withdrawal(project, models, run_jobs, row):
    source = import_rows(project, [row])
    assert_current(project, models)
    start_withdrawal(source, None)
    run_jobs()
    assert_current(project, models)


def test_models_follow_a_querys_late_text(project, models):
    import_rows(project, [{"query_id": "late", "doc_id": "red-desk"}])
    import_rows(project, [{"query_id": "late", "query": "red desk"}])
    assert_current(project, models)


def test_baselines_follow_too_and_old_scores_are_dropped(project, models):
    import_rows(project, [NEW_CANDIDATE])
    index = load_index(project)
    rankings = visible_rankings(project).exclude(kind=Ranking.Kind.IMPORTED)
    assert len(rankings) == 4
    for ranking in rankings:
        assert np.isfinite(load_scores(ranking, index)).all()
        assert ranking.blocks.count() == len(index.query_ids)


def test_only_changed_queries_are_scored(project, models, scored_queries):
    import_rows(project, [{"query_id": "q0", "doc_id": "red-desk", "grade": 1, "annotator": "annotator"}])
    assert not scored_queries
    import_rows(project, [NEW_CANDIDATE])
    assert scored_queries == {"q0"}


def test_retiring_a_candidate_rescales_its_list(project, models, run_jobs):
    Candidate.objects.filter(doc_id="red-desk").update(retired=True)
    enqueue(project, "retire")
    run_jobs()
    assert_current(project, models)
