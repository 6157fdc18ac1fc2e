"""The LTR plugins, which cannot be had for tests, against a stand-in for their store."""

import pytest

from connectors.engines.installing import install
from connectors.engines.targets import target_of
from projects.errors import Refusal
from tests.connectors.stand_in import Reply, stand_in
from tests.training.shop import add_shop, train

TITLE = {"match": {"title": "{{query}}"}}


@pytest.fixture
def train_on(project):
    """Takes the shop's imported column for an engine's feature."""

    def train_on(feature, search=None):
        add_shop(project)
        ranking = project.rankings.get()
        project.engines.create(name="live", server="live", index="products")
        setup = {"engine": "live", "kind": "elasticsearch", "top": 30, "features": {"clicks": feature}}
        project.snapshots.create(
            source=ranking.source, ranking=ranking, search={"query": TITLE, **(search or {})}, **setup
        )
        train(project, for_export=True)

    return train_on


def test_the_plugin_gets_features_and_then_a_model_and_nothing_is_replaced(project, settings, train_on):
    stored, refusing = {}, [True]

    def plugin(request):
        if request.method == "GET":
            return (
                {"stores": {}}
                if request.path == "/_ltr"
                else Reply({}, 200 if request.path in stored else 404)
            )
        if request.method == "DELETE":
            return stored.pop(request.path)
        if request.method == "POST" and refusing:
            return Reply({"error": "out of room"}, 400)
        stored[request.path] = request.body and request.json
        return {}

    train_on(TITLE)
    with stand_in(plugin) as server:
        settings.SERVERS = {"live": f"elasticsearch {server.address}"}
        target = target_of(project, None, "m", plugin=True)
        with pytest.raises(Refusal, match="out of room"):
            install(target)
        assert list(stored) == ["/_ltr"]
        refusing.clear()
        install(target)
        with pytest.raises(Refusal, match="already"):
            install(target)
    (feature,) = stored["/_ltr/_featureset/m"]["featureset"]["features"]
    assert (feature["name"], feature["params"]) == ("clicks", ["query"])
    assert stored["/_ltr/_featureset/m/_createmodel"]["model"]["model"]["type"] == "model/linear"


@pytest.mark.parametrize(
    ("feature", "search", "cause"),
    [
        ({"term": {"new": True}}, {}, "depends on the query"),
        (TITLE, {"sort": ["price"]}, "cannot be rescored"),
    ],
)
def test_a_model_that_could_not_serve_is_refused(project, train_on, feature, search, cause):
    train_on(feature, search)
    with pytest.raises(Refusal, match=cause):
        target_of(project, None)
