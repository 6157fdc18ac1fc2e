import pytest

from connectors.judges.serializers import NewRun
from connectors.judges.starting import add_judge, start_run
from projects.web.api_views import validated
from tests.building import add_query
from tests.connectors.judges.chat_models import truthful
from tests.connectors.stand_in import stand_in


@pytest.fixture
def key(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", secret := "sk-a-very-secret-key")
    return secret


@pytest.fixture
def model(settings, monkeypatch, key):
    """Set its `answer` to change how it behaves."""
    monkeypatch.setattr("connectors.client.FIRST_PAUSE_SECONDS", 0.001)
    with stand_in(truthful) as server:
        settings.SERVERS = {"llm": f"chat {server.address}/v1 key=MODEL_KEY concurrency=4"}
        yield server


@pytest.fixture
def lists(project):
    """Five training queries and a held-out one, with four candidates each."""
    documents = {f"d{grade}": {"title": f"Grade {grade}", "cost": 7654} for grade in range(4)}
    splits = ["train"] * 5 + ["test"]
    return [
        add_query(project, f"q{n}", documents, text=f"query {n}", split=one) for n, one in enumerate(splits)
    ]


@pytest.fixture
def run(project, model, run_jobs):
    def run(task="pairs", **options):
        project.refresh_from_db()
        judge, _ = add_judge(project, name=task, server="llm", model="mock", task=task)
        started = start_run(judge, **validated(NewRun, {"audit": 0, **options}))
        run_jobs()
        started.refresh_from_db()
        return started

    return run
