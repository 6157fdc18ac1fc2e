"""Against stand-ins for an engine that is slow, refuses, or answers in part."""

import threading
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone

from annotations.data.current_ranking import current_ranking
from annotations.models import Candidate, Document, Ranking
from connectors import client
from connectors.engines.setup import add_engine, change_engine
from connectors.engines.snapshots import start_scheduled_snapshots, start_snapshot
from connectors.models import Engine
from evaluation.duels.starting import start_duel
from evaluation.held_out.reports import held_out_report
from projects.errors import Refusal
from projects.jobs.runner import cancel
from projects.models import Job
from tests.connectors.stand_in import Reply, stand_in
from tests.training.shop import import_rows

API = "/api/v1/projects/shop"
TEXTS = ["oak desk", "lamp & shade", "nothing", "chair"]
SHARDS = {"total": 2, "successful": 2, "failed": 0}
SEARCHES = {"opensearch": '{"query": {"match": {"title": "{{query}}"}}}', "solr": "q={{query}}"}


def api_reply(request):
    parameters = parse_qs(urlsplit(request.path).query)
    ids = [] if parameters["q"] == ["nothing"] else sorted([7, 8, 9], reverse="newest" in parameters)
    return {"data": {"items": [{"sku": n, "about": {"title": f"Item {n}"}, "score": 1.5} for n in ids]}}


@pytest.fixture
def serve(project, settings, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", 0.001)
    import_rows(project, [{"query": text, "split": "test"} for text in TEXTS])
    with stand_in(api_reply) as server:

        def connect(kind="http", answer=api_reply, options=""):
            settings.SERVERS, server.answer = {"live": f"{kind} {server.address} {options}"}, answer
            values = {"search": "/find?q={{query}}", "results": "data.items", "id_field": "sku"}
            if kind != "http":
                values = {"index": "products", "search": SEARCHES[kind], "features": [], "shown_fields": []}
                values["id_field"] = "id" if kind == "solr" else "_id"
            return add_engine(project, "live", **values)

        connect.server = server
        yield connect


@pytest.fixture
def snapshot(run_jobs):
    def take(engine):
        job = start_snapshot(engine)
        run_jobs()
        job.refresh_from_db()
        return job

    return take


def test_a_search_api_gives_documents_and_a_dated_ranking(project, serve, snapshot):
    job = snapshot(serve())
    assert job.result["notes"] == ["Queries that found nothing: 1."]
    assert current_ranking(project).name == job.result["ranking"] and job.result["ranking"].startswith(
        "live 20"
    )
    assert Candidate.objects.count() == 9
    assert Document.objects.get(doc_id="7").content == {"about.title": "Item 7"}
    assert "/find?q=lamp%20%26%20shade" in [request.path for request in serve.server.requests]


def test_the_current_ranking_follows_the_same_search_and_any_two_can_duel(project, serve, snapshot, run_jobs):
    engine = serve()
    first, second = (snapshot(engine).result["ranking"] for _ in range(2))
    change_engine(engine, {"search": "/find?q={{query}}&newest=1"})
    third = snapshot(engine).result["ranking"]
    project.refresh_from_db()
    assert len({first, second, third}) == 3 and current_ranking(project).name == second
    duel, _ = start_duel(project, ranking=third, against=first)
    run_jobs()
    duel.refresh_from_db()
    assert duel.disputed_queries == 3


def hits(kind):
    if kind == "solr":
        return {"responseHeader": {"status": 0}, "response": {"docs": [{"id": "a"}, {"id": "b"}]}}
    return {"timed_out": False, "_shards": SHARDS, "hits": {"hits": [{"_id": "a"}, {"_id": "b"}]}}


@pytest.mark.parametrize(
    ("kind", "fault", "reason"),
    [
        ("opensearch", {"timed_out": True}, "ran out of time"),
        ("opensearch", {"_shards": SHARDS | {"successful": 1}}, "1 of 2 shards"),
        (
            "opensearch",
            Reply({"error": {"root_cause": [{"reason": "too many clauses"}]}}, 400),
            "too many clauses",
        ),
        ("solr", {"responseHeader": {"partialResults": True}}, "only a part"),
        ("solr", Reply({}, 503), "503"),
        ("solr", Reply({"status": "fine"}), "did not answer as solr does"),
    ],
)
def test_a_failed_search_is_reported_and_does_not_count_as_empty(
    project, serve, snapshot, engineer, api_as, kind, fault, reason
):
    def answer(request):
        if b"chair" not in request.body:
            return hits(kind)
        return fault if isinstance(fault, Reply) else hits(kind) | fault

    job = snapshot(serve(kind, answer))
    assert job.result["failed_queries"] == 1 and reason in job.result["notes"][0]
    assert not Candidate.objects.filter(query__text="chair").exists()
    (failed,) = api_as(engineer).get(f"{API}/engines/live/snapshots/").json()["results"][0]["failed"]
    assert reason in failed["reason"]

    grades = [
        {"query": text, "doc_id": doc_id, "grade": int(doc_id == "a")} for text in TEXTS for doc_id in "ab"
    ]
    import_rows(project, grades)
    report = held_out_report(project, Ranking.objects.get())
    assert (report["ndcg"], report["queries"], report["counts"]["left_out"]["failed"]) == (1, 3, 1)


def test_a_search_that_is_slow_once_is_asked_again(serve, snapshot):
    asked_again = threading.Event()

    def answer(request):
        if b"chair" in request.body:
            if sum(b"chair" in one.body for one in serve.server.requests) > 1:
                asked_again.set()
            asked_again.wait(30)
        return hits("solr")

    job = snapshot(serve("solr", answer, "timeout=0.5"))
    assert asked_again.is_set() and job.result["failed_queries"] == 0


def test_an_engine_that_refuses_is_soon_left_alone_and_its_key_is_kept_nowhere(
    project, serve, snapshot, monkeypatch
):
    monkeypatch.setenv("LIVE_KEY", "a-secret-key")
    import_rows(project, [{"query": f"query {number}"} for number in range(300)])
    job = snapshot(
        serve("solr", lambda request: Reply(request.headers["Authorization"], 403), "key=LIVE_KEY")
    )
    assert job.status == "failed" and job.error.endswith("“live” answered 403. Bearer [key]")
    assert len(serve.server.requests) < 100 and not Ranking.objects.exists()


def test_a_second_click_and_the_schedule_start_one_snapshot(project, serve, run_jobs):
    engine = serve()
    assert start_snapshot(engine) == start_snapshot(engine)
    cancel(Job.objects.get(kind="snapshot"))
    change_engine(engine, {"every_hours": 24})
    for hours, expected in [(23, 0), (25, 1)]:
        Engine.objects.update(last_started_at=timezone.now() - timedelta(hours=hours))
        for _ in range(2):
            start_scheduled_snapshots()
            run_jobs()
        assert project.snapshots.count() == expected


@pytest.mark.parametrize(
    ("kind", "search", "message"),
    [
        ("opensearch", '{"query": {"match": {"title": {{query}}}}}', "must be JSON"),
        ("opensearch", '{"query": {"match": {"title": "{{query}} {{user}}"}}}', "only placeholder"),
        ("opensearch", '{"query": {"match_all": {}}}', "needs {{query}}"),
        ("opensearch", '{"query": {"regexp": {"title": "{{query}}"}}}', "read as code"),
        ("opensearch", '{"query": {"script": {"script": {"source": "\'{{query}}\' == 1"}}}}', "read as code"),
        ("solr", "q={!edismax v='{{query}}'}", "read as code"),
        ("solr", "q={{query}}&qt=/update", "may not have"),
        ("http", "elsewhere/?q={{query}}", "follows the server's address"),
    ],
)
def test_a_search_in_which_text_could_be_more_than_text_is_refused(serve, kind, search, message):
    engine = serve(kind)
    with pytest.raises(Refusal) as refusal:
        change_engine(engine, {"search": search})
    assert message in str(refusal.value) and Engine.objects.get().search != search


def test_the_page_tries_without_saving_and_keeps_what_was_typed(serve, engineer, pages_as):
    serve()
    pages, url = pages_as(engineer), "/p/shop/data/engines/live/"
    drawn = pages.get(url).context
    form = {"search": "/find?q={{query}}&newest=1", "id_field": "sku", "top": 2, "query": "desk"}
    form |= {"shown_fields": ["about.title"], "results": "data.items", "expected": drawn["expected"]}
    tried = pages.post(url, form)
    assert [one["doc_id"] for one in tried.context["results"]] == [
        "9",
        "8",
    ] and Engine.objects.get().top == 50
    wrong = pages.post(url, form | {"results": "hits"})
    assert "Places that hold one: “data.items”" in wrong.text and "newest=1" in wrong.text
    assert [pages.post(url, form | {"save": ""}).status_code for _ in range(2)] == [302, 302]
    assert "has changed since you saw it" in pages.post(url, form | {"save": "", "top": 3}).text
    assert Engine.objects.get().top == 2


def test_a_snapshot_from_the_page_is_of_the_search_that_it_shows(serve, engineer, pages_as):
    serve()
    pages, url, search = pages_as(engineer), "/p/shop/data/engines/live/", "/find?q={{query}}&newest=1"
    pages.post(url, {"search": "/find", "snapshot": ""})
    assert not Job.objects.filter(kind="snapshot").exists()
    pages.post(url, {"search": search, "snapshot": ""})
    assert Job.objects.get(kind="snapshot").params["search"] == Engine.objects.get().search == search


def test_the_overview_leads_to_the_first_snapshot(serve, engineer, pages_as, settings):
    pages = pages_as(engineer)
    assert "Bring in candidates or documents" in pages.get("/p/shop/overview/").text
    settings.SERVERS = {"live": f"http {serve.server.address}"}
    assert "Connect your search engine" in pages.get("/p/shop/overview/").text
    engine = serve()
    assert "Take a snapshot" in pages.get("/p/shop/overview/").text
    start_snapshot(engine)
    assert "A snapshot is being taken" in pages.get("/p/shop/overview/").text


@pytest.mark.parametrize("kind", SEARCHES)
def test_a_mistyped_index_does_not_replace_the_one_in_use(serve, kind):
    engine = serve(kind, lambda request: Reply({"error": "no such index"}, status=404))
    with pytest.raises(Refusal, match="404"):
        change_engine(engine, {"index": "prodcuts"})
    assert Engine.objects.get().index == "products"
