import pytest

from tests.evaluation.duels.arena import API, add_queries, add_run


@pytest.fixture
def api(admin, api_as):
    return api_as(admin)


@pytest.fixture
def judge(annotator, api_as):
    return api_as(annotator)


@pytest.fixture
def runs(project):
    """Each query's candidates. The run "new" is far better than "old", which is the current ranking."""
    candidates = add_queries(project, 50, tags=["plain"]) + add_queries(project, 30, 50, split="test")
    add_run(project, "old", noise=5)
    add_run(project, "new", noise=0.3, seed=1)
    return candidates


@pytest.fixture
def start(api):
    def post(ranking="new", **more):
        response = api.post(f"{API}duels/", {"ranking": ranking, **more})
        assert response.status_code in (200, 201), response.content
        return response.json()

    return post
