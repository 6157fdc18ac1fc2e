"""From an index and a list of queries to a model inside a real OpenSearch and a real Solr."""

import os
import re
import subprocess
import uuid
from pathlib import Path

import httpx
import orjson
import pytest

from annotations.models import Candidate
from connectors.engines import installing
from connectors.engines.setup import add_engine, change_engine, try_search
from connectors.engines.snapshots import start_snapshot
from connectors.engines.targets import target_of
from connectors.engines.verifying import served_results, verify
from projects.errors import Refusal
from projects.jobs.inline import running_jobs_here
from tests.connectors.engines.catalogue import PRODUCTS, grade_rows, query_rows
from tests.harness import TIEBREAK
from tests.real_engines import make_index
from tests.training.shop import import_rows, train
from training.serving.exports import exported
from training.serving.ranking import rank

API = "/api/v1/projects/shop"
GUIDE = Path(__file__).parents[3] / "docs" / "engines.md"
KINDS = ["opensearch", "solr"]
on_sqlite = pytest.mark.parametrize("database", ["sqlite"])


@pytest.fixture
def connect(project, settings, products_in):
    def connect(kind, **values):
        address, index = products_in(kind)
        settings.SERVERS = {"live": f"{kind} {address}"}
        return add_engine(project, "live", index=index, **values)

    return connect


@pytest.fixture
def judged(project, connect):
    """Snapshots an engine in a project that has grades."""

    def snapshot(kind, **values):
        import_rows(project, query_rows(), grade_rows())
        engine = connect(kind, top=20, **values)
        with running_jobs_here():
            start_snapshot(engine)
        return engine

    return snapshot


def new_name():
    return f"m{uuid.uuid4().hex[:8]}"


def assert_order_of_rank(project, target):
    """Against the stored features, which `verify` does not rely on."""
    for query in project.queries.filter(split="test"):
        ours = {
            one["doc_id"]: one["score"]
            for one in rank(project, target.model, query_id=query.query_id)["results"]
        }
        served = [found for found in served_results(target, query.text) if found.doc_id in ours]
        gaps = [found.score - ours[found.doc_id] for found in served]
        assert len(served) >= 10 and max(gaps) - min(gaps) < 2e-4
        assert [found.score for found in served] == sorted((found.score for found in served), reverse=True)


@pytest.mark.parametrize(
    ("kind", "model", "database"),
    [("opensearch", "auto", "postgresql"), ("solr", "ranknet", "sqlite"), ("solr", "lambdamart", "sqlite")],
)
def test_an_installed_model_gives_the_order_of_rank(
    project, judged, admin, api_as, pages_as, run_jobs, kind, model
):
    engine = judged(kind)
    assert engine.shown_fields == ["title", "description", "tags"]
    assert {"first_stage", "phrase_title", "all_terms_tags", "log_sales", "value_margin"} < set(
        dict(engine.features)
    )
    assert Candidate.objects.filter(doc_id="000,desk").exists()
    version, name, client = train(project, model, for_export=True), new_name(), api_as(admin)
    assert version.pair_set.feature_names == list(dict(engine.features))
    query = project.queries.filter(split="test").first()
    tried = client.get(f"{API}/evaluation/try/", {"query": query.text, "search": True}).json()
    stored = client.post(f"{API}/rank/", {"query_id": query.query_id, "model": 1}).json()["results"]
    scores = {row["doc_id"]: row["score"] for row in stored}
    assert (tried["missing_features"], tried["against"]["name"]) == ([], "The engine “live”")
    assert len(tried["ranking"]["results"]) > 1
    for row in tried["ranking"]["results"]:
        assert row["score"] == pytest.approx(scores[row["doc_id"]], abs=1e-3) and row["fields"]["title"]

    def outcome(action):
        job = client.post(f"{API}/models/1/{action}/", {"name": name}).json()
        run_jobs()
        return client.get(f"{API}/jobs/{job['id']}/").json()

    assert name in outcome("verify")["error"]
    installed = outcome("install")
    assert not installed["error"]
    result = installed["result"]
    assert (result["verified"], result["same_order"], result["changed_queries"]) == (True, 14, 0)
    assert_order_of_rank(project, target_of(project, 1, name))
    assert "Verified" in pages_as(admin).get("/p/shop/models/1/engine/").text
    assert "/models/1/engine/" in pages_as(admin).get("/p/shop/data/engines/live/").text
    long_text = " ".join(["oak", *(f"word{number}" for number in range(90))])
    assert len(served_results(target_of(project, 1, name), long_text)) == 20
    assert "already" in outcome("install")["error"]

    # Another model does not pass for this one.
    other = train(project, "pointwise", for_export=True)
    assert not verify(target_of(project, other.number, name))["verified"]


@on_sqlite
def test_a_model_that_solrcloud_would_lose_is_refused_or_caught(
    project, settings, engine_address, monkeypatch
):
    address, index = engine_address("solr"), new_name()
    make_index("solr", address, index, PRODUCTS)
    settings.SERVERS = {"live": f"solr {address}"}
    import_rows(project, query_rows(), grade_rows())
    search = 'q={!edismax qf=$fields v=$words}\nwords={{query}}\nfields=title tags\nbq=tags:"it\'s" tags:sale'
    with running_jobs_here():
        start_snapshot(
            add_engine(project, "live", index=index, search=search, features=[["a", "{{search}}"]])
        )
    train(project, "ranknet", for_export=True)
    target = target_of(project, 1)
    heavy = exported(target.model, "solr", target.name)
    heavy["params"]["weights"]["x" * 1_100_000] = 0.0

    real = installing.exported
    monkeypatch.setattr(installing, "exported", lambda *what: heavy if what[1] == "solr" else real(*what))
    with pytest.raises(Refusal, match=r"model store would grow to about 1\.10 MB"):
        installing.install(target)
    with httpx.Client(base_url=f"{address}/{index}/schema/", trust_env=False, timeout=120) as solr:
        assert solr.get("feature-store").json()["featureStores"] == []
        solr.put("feature-store", json=exported(target.model, "features", target.name)).raise_for_status()
        solr.put("model-store", json=heavy).raise_for_status()
    outcome = verify(target)
    assert outcome["same_order"] == 14 and not outcome["verified"] and "will lose it" in outcome["verdict"]
    with pytest.raises(Refusal, match="would lose that model"):
        installing.install(target_of(project, 1, "another"))


@on_sqlite
@pytest.mark.parametrize(
    ("kind", "search"),
    [
        ("opensearch", '{"query": {"query_string": {"query": "{{query}}", "default_field": "title"}}}'),
        ("opensearch", '{"query": {"simple_query_string": {"query": "{{query}}", "fields": ["title"]}}}'),
        ("solr", "q=title:({{query}})"),
        ("solr", "q={{query}}&defType=edismax&qf=title"),
        ("solr", "q={!edismax qf=title v=$words}\nwords={{query}}"),
    ],
)
def test_a_users_text_stays_text(connect, kind, search):
    engine = connect(kind, search=search, top=200)
    plain = try_search(engine, "oak desk")["results"]
    assert len(plain) == 10 and plain[0]["features"]["first_stage"] == pytest.approx(plain[0]["score"])
    for text in [
        'oak -desk"',
        "oak) NOT (desk",
        "{!oops}oak ${x} desk\\",
        "*:* oak AND <desk> {{query}}",
        "oak: /desk~",
    ]:
        found = try_search(engine, text)["results"]
        assert [one["doc_id"] for one in found] == [one["doc_id"] for one in plain], text


@on_sqlite
def test_an_edited_feature_gets_a_column_of_its_own_and_an_older_model_keeps_its_own(project, judged):
    title, tags = ({"match": {field: "{{query}}"}} for field in ("title", "tags"))
    search = '{"query": {"query_string": {"query": "{{query}}"}}}'
    engine = judged("opensearch", search=search, features=[["first", "{{search}}"], ["words", title]])
    train(project, for_export=True)
    change_engine(engine, {"features": [["first", "{{search}}"], ["words", tags]]})
    with running_jobs_here():
        start_snapshot(engine)
    assert train(project, for_export=True).pair_set.feature_names == ["first", "words_2"]
    assert "words" not in train(project).pair_set.feature_names
    target = target_of(project, 1, new_name())
    installing.install(target)
    assert_order_of_rank(project, target)
    assert "escaped_query" in verify(target)["how_to_search"]
    with pytest.raises(Refusal, match="no Learning to Rank plugin"):
        installing.install(target_of(project, 1, new_name(), plugin=True))


@on_sqlite
def test_the_plugins_features_match_every_document_with_the_logged_value(project, judged):
    """The plugin is not here, but its templates are plain queries that the engine can run."""
    judged("opensearch")
    train(project, "lambdamart", for_export=True)
    with pytest.raises(Refusal, match="needs the Learning to Rank plugin"):
        target_of(project, 1)
    target = target_of(project, 1, "m", plugin=True)
    searcher = target.connection.searcher
    searcher.engine.top = len(PRODUCTS)
    logged = target.connection.others("oak desk", [one["id"] for one in PRODUCTS], [])
    for feature in exported(target.model, "features", "m")["featureset"]["features"]:
        scores = {
            one.doc_id: one.score for one in searcher.search({"query": feature["template"]}, "oak desk", {})
        }
        assert scores == pytest.approx({one.doc_id: one.features[feature["name"]] for one in logged})
    (rescore,) = exported(target.model, "query", "m")["rescore"]
    sltr = {"sltr": {"model": "m", "params": {"query": "{{query}}"}}}
    assert rescore == {"window_size": 20, "query": {"rescore_query": sltr, "query_weight": 0}}


@pytest.mark.parametrize("kind", KINDS)
def test_the_guides_commands_end_with_a_verified_model(site, products_in, kind):
    address, index = products_in(kind)
    for name, rows in {"queries": query_rows(), "grades": grade_rows()}.items():
        rows = list(rows)
        lines = [rows[0], *(row.values() for row in rows)]
        (site.folder / f"{name}.csv").write_text(
            "".join('"' + '","'.join(map(str, line)) + '"\n' for line in lines)
        )
    script = re.search(r"```sh\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    script = script.replace("opensearch http://localhost:9200", f"{kind} {address}").replace(
        "products", index
    )
    slug = new_name()
    env = site.env | {"PATH": f"{Path(TIEBREAK).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-euo", "pipefail", "-c", script.replace(" shop", f" {slug}")]
    result = subprocess.run(command, env=env, cwd=site.folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count(f"“{slug}-model-1” gives Model 1's order on all 14 queries tried.") == 2
    assert orjson.loads((site.folder / "model.json").read_bytes())
