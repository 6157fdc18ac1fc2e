import pytest

from annotations.importing.withdrawing import start_withdrawal
from annotations.models import Candidate
from connectors.engines.setup import add_engine, change_engine
from connectors.engines.snapshots import start_snapshot
from projects.jobs.runner import cancel
from projects.models import Job
from rankproj.deleting.files import delete_folders
from tests.building import add_graded_queries, add_judgment
from tests.connectors.stand_in import Reply, stand_in
from tests.training.shop import DOCUMENTS, add_shop, import_rows, train
from training.retrieval.starting import start_retrieval
from training.retrieval.stored_index import indexes_folder

API, PAGE = "/api/v1/projects/shop/", "/p/shop/evaluation/try/"


@pytest.fixture
def api(api_as, engineer):
    return api_as(engineer)


@pytest.fixture
def ask(api):
    return lambda query, **choices: api.get(f"{API}evaluation/try/", {"query": query, **choices})


def ids(listing):
    return [row["doc_id"] for row in listing["results"]]


@pytest.mark.slow
def test_new_text_is_searched_in_the_documents_as_they_are_now(
    project, api, ask, run_jobs, pages_as, engineer
):
    add_shop(project)
    train(project)
    waiting = ask("a red lamp")
    assert (waiting.status_code, ask("other text").json()["job"]) == (202, waiting.json()["job"])
    run_jobs()
    found = ask("a red lamp", count=50).json()
    assert (found["query_id"], ids(found["against"])[0]) == (None, "red-lamp")
    assert found["missing_features"] == ["clicks", "rank", "reciprocal_rank"]
    assert "“imported rank”, covers stored queries only" in found["notes"][0]
    assert "without “clicks”, “rank”," in found["notes"][1]
    body = {"query": "a red lamp", "candidates": ids(found["against"]), "model": 1}
    ranked = api.post(f"{API}rank/", body, format="json").json()["results"]
    assert [(row["doc_id"], row["score"]) for row in found["ranking"]["results"]] == [
        (row["doc_id"], row["score"]) for row in ranked
    ]
    for row in found["ranking"]["results"]:
        assert ids(found["against"])[row["other_rank"] - 1] == row["doc_id"]
    assert "Nothing was found" in pages_as(engineer).get(PAGE, {"query": "zebra"}).text

    added = import_rows(project, [{"doc_id": "rug", "title": "Zebra rug"}])
    cancel(Job.objects.get(pk=ask("zebra").json()["job"]))
    assert "was cancelled" in pages_as(engineer).get(PAGE, {"query": "zebra"}).text
    start_retrieval(project, top=3)
    run_jobs()
    assert ids(ask("zebra").json()["ranking"]) == ["rug"]
    assert len(list(indexes_folder(project).iterdir())) == 1
    Job.objects.filter(kind="index-documents").delete()
    for source in project.imports.filter(pk__gte=added.pk).order_by("-pk"):
        start_withdrawal(source, engineer)
        run_jobs()
    assert ask("zebra").status_code == 202
    delete_folders(project)
    assert not indexes_folder(project).exists()


def test_a_stored_query_is_found_by_text_or_id(project, ask, pages_as, engineer):
    add_shop(project)
    train(project)
    for text in ("Red DESK ", "q0"):
        found = ask(text).json()
        assert (found["query_id"], found["against"]["name"]) == ("q0", "imported rank")
        assert found["ranking"]["results"][0]["reasons"]
    reasons = {one["name"]: one for row in found["ranking"]["results"] for one in row["reasons"]}
    assert {"bm25(title)", "coverage(title)"} < set(reasons["Query words in title"]["features"])
    assert ask("red desk", search=True).status_code == 202
    assert "Search for the text instead" in pages_as(engineer).get(PAGE, {"query": "q0"}, follow=True).text
    assert (ask("q0", model=9).status_code, ask("").status_code, ask("a\0").status_code) == (404, 400, 400)


def test_a_project_of_numbers_says_that_it_cannot_search(project, ask, pages_as, engineer):
    add_graded_queries(project, queries=12)
    train(project)
    assert ask("oak desk").status_code == 409
    assert "cannot search for new text" in pages_as(engineer).get(PAGE, {"query": "oak desk"}).text


@pytest.mark.slow
def test_new_text_goes_to_the_engine_as_the_current_ranking_searched_it(project, ask, settings, run_jobs):
    def reply(request):
        doc_ids = list(DOCUMENTS)[4:10] if "new" in request.path else list(DOCUMENTS)[:6]
        return {"items": [{"id": doc_id, "title": DOCUMENTS[doc_id]["title"]} for doc_id in doc_ids]}

    import_rows(
        project, [{"query": doc_id.replace("-", " "), "split": "train"} for doc_id in list(DOCUMENTS)[:6]]
    )
    with stand_in(reply) as server:
        settings.SERVERS = {"live": f"http {server.address}"}
        engine = add_engine(project, "live", search="/find?q={{query}}", results="items", id_field="id")
        start_snapshot(engine)
        run_jobs()
        for one in Candidate.objects.select_related("query"):
            add_judgment(project, one, None, len(set(one.query.text.split()) & set(one.doc_id.split("-"))))
        train(project)
        change_engine(engine, {"search": "/edited?q={{query}}"})
        found = ask("new blue chair").json()
        assert server.requests[-1].path == "/find?q=new%20blue%20chair"
        server.answer = lambda request: Reply({}, 503)
        assert ask("new blue chair").status_code == 424
    assert ids(found["against"]) == list(DOCUMENTS)[4:10]
    assert found["ranking"]["results"][0]["fields"] == {"title": "Blue chair"}
    assert (found["missing_features"], found["notes"], Candidate.objects.count()) == ([], [], 36)
