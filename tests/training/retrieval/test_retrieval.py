import io
import json
import tempfile

import orjson
import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from annotations.data.current_ranking import current_ranking
from annotations.importing.starting import import_files, start_import
from annotations.importing.withdrawing import start_withdrawal
from annotations.models import Candidate
from projects.errors import Refusal
from projects.jobs.runner import cancel, run_job
from tests.annotations.importing.conftest import View
from tests.training.features.test_embeddings import write_model
from training.features import encoder
from training.retrieval.starting import RANKING, start_retrieval
from training.retrieval.stored_index import indexes_folder

DOCUMENTS = [
    {"id": "007", "title": "Oak desk", "text": "A solid table to write at"},
    {"id": "lamp", "title": "Lamp", "text": "For an oak desk"},
    {"id": "chair", "title": "Oak chair", "text": "Four legs"},
    {"id": "couch", "title": "Couch", "text": "Seats three"},
]


def table(rows):
    return ContentFile(b"\n".join(map(orjson.dumps, rows)), name="table.jsonl")


def add(project, documents=(), queries=()):
    tables = [documents, [{"query_id": text, "query": text} for text in queries]]
    return import_files(project, [table(rows) for rows in tables if rows])


def retrieve(*options, slug="shop"):
    call_command("retrieve", slug, *options, stdout=(printed := io.StringIO()))
    return printed.getvalue()


def lists(project):
    found = {}
    for (query, doc_id), _ in sorted(View(project).rankings[RANKING].items(), key=lambda item: -item[1]):
        found.setdefault(query, []).append(doc_id)
    return found


def test_the_command_finds_candidates_whose_order_is_the_current_ranking(project):
    add(project, DOCUMENTS, ["oak desk", "LAMPS", "zebra", "?!"])
    printed = retrieve("--top", "2")
    assert lists(project) == {"oak desk": ["007", "lamp"], "LAMPS": ["lamp"]}
    assert current_ranking(project).name == RANKING
    assert "3 candidates" in printed and "the current ranking" in printed and "found nothing: 2." in printed


def test_a_ranking_that_was_current_stays_so(project):
    import_files(project, [table(DOCUMENTS), table([{"query": "desk", "doc_id": "chair", "rank": 1}])])
    assert "current" not in retrieve()
    assert current_ranking(project).name == "imported rank" and lists(project) == {"desk": ["007", "lamp"]}


def test_a_second_time_changes_nothing_until_there_is_more_and_can_be_withdrawn(project, run_jobs):
    corpus = add(project, DOCUMENTS, ["chair"])
    retrieve("--top", "1")
    assert not any(json.loads(retrieve("--top", "1", "--json"))["counts"].values())
    add(
        project,
        [{"id": "new", "title": "Chair", "text": "A chair"}, {"id": "couch", "title": "Sofa"}],
        ["sofa"],
    )
    later = project.imports.get(pk=json.loads(retrieve("--top", "1", "--json"))["id"])
    assert lists(project) == {"chair": ["new"], "sofa": ["couch"]}
    assert ("chair", "chair") in View(project).candidates and len(View(project).rankings) == 1
    start_withdrawal(later, None)
    run_jobs()
    assert lists(project) == {"chair": ["chair"]}
    with pytest.raises(Refusal, match=RANKING):
        start_withdrawal(corpus, None)


@pytest.mark.parametrize("step", [1, -1])
def test_equal_documents_tie_and_a_files_order_does_not_choose_among_them(project, step):
    add(project, [{"id": f"d{number:02}", "text": "oak desk"} for number in range(40)][::step], ["oak desk"])
    retrieve("--top", "3")
    scores = View(project).rankings[RANKING]
    assert [doc_id for _, doc_id in scores] == ["d00", "d01", "d02"] and len(set(scores.values())) == 1


def test_any_language_and_any_punctuation(project):
    best = {
        "東京": "東京の天気",
        "京都": "京都の東にある寺",
        "서울": "서울에서 만나요",
        "กาแฟ": "ร้านกาแฟอร่อย",
        "CREME brulee": "Crème brûlée",
        "московский": "Московская область",
        "كتاب": "كِتَاب جديد",
        'title:(c++ AND "rust*': "C++ and Rust",
    }
    add(project, [{"id": text, "text": text} for text in best.values()], best)
    retrieve()
    assert {query: found[0] for query, found in lists(project).items()} == best


def test_hidden_fields_and_retired_queries_are_not_searched(project):
    add(project, [{"id": "a", "title": "Oak", "note": "pine"}, {"id": "b", "title": "Pine"}], ["pine", "oak"])
    project.fields.filter(name="note").update(shown=False, feature=False)
    project.queries.filter(text="oak").update(retired=True)
    retrieve()
    assert list(Candidate.objects.values_list("query__text", "doc_id")) == [("pine", "b")]


def test_documents_that_came_with_candidates_are_found_unless_their_id_names_several(project):
    rows = [("a", "1", "Oak desk"), ("b", "1", "Oak desk"), ("a", "2", "Oak shelf"), ("b", "2", "Oak door")]
    import_files(
        project, [table([dict(zip(["query", "doc_id", "title"], row, strict=True)) for row in rows])]
    )
    add(project, queries=["oak"])
    before = View(project).contents
    retrieve()
    assert View(project).contents == before | {("oak", "1"): {"title": "Oak desk"}}
    assert "nothing new" in retrieve()


def test_an_embedding_model_adds_what_shares_no_word_and_is_run_once_for_a_text(
    project, settings, tmp_path, monkeypatch
):
    settings.DATA_DIR, settings.EMBEDDING_MODELS = tmp_path, [str(write_model(tmp_path / "model"))]
    encoder.load_encoder.cache_clear()
    project.embedding_model = settings.EMBEDDING_MODELS[0]
    project.save()
    titles = ["Lamp", "Couch", "Sofa", "Shelf", "Stool", "Table"]
    add(project, [{"id": title, "title": title} for title in titles] + [{"id": "empty"}], ["sofa"])
    monkeypatch.setattr("training.retrieval.searching.EMBEDDED_DOCUMENTS", 2)
    retrieve("--top", "2")
    assert lists(project) == {"sofa": ["Sofa", "Couch"]}
    monkeypatch.delattr(encoder.Encoder, "_encode")
    assert "nothing new" in retrieve("--top", "2")


def test_what_is_lacking_is_named(project):
    with pytest.raises(CommandError, match="no documents"):
        retrieve()
    add(project, DOCUMENTS)
    with pytest.raises(CommandError, match="no queries"):
        retrieve()
    add(project, queries=["zebra"])
    with pytest.raises(CommandError, match=r"top: .* greater than or equal to 1"):
        retrieve("--top", "0")
    with pytest.raises(CommandError, match="No query found"):
        retrieve()
    assert current_ranking(project) is None


@pytest.mark.parametrize("stage", ["Indexed", "Searched"])
def test_cancelling_leaves_nothing(project, tmp_path, monkeypatch, stage):
    add(project, DOCUMENTS, ["desk"])
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr("projects.jobs.runner.PROGRESS_SECONDS", 0)
    job = start_retrieval(project)
    run_job(job.pk, lambda _, message: message.startswith(stage) and cancel(job))
    job.refresh_from_db()
    assert (job.status, project.imports.get(job=job).status) == ("cancelled", "failed")
    assert not View(project).candidates and not list(scratch.iterdir())
    assert not (indexes_folder(project) / "draft").exists()


def test_the_call_waits_for_an_import_and_a_double_click_starts_one_job(project, engineer, api_as, run_jobs):
    api, url = api_as(engineer), "/api/v1/projects/shop/"
    assert api.post(f"{url}retrieve/", {}).status_code == 409
    start_import(project, [table(DOCUMENTS), table([{"query": "oak"}])])
    first, second = (api.post(f"{url}retrieve/", {"top": 2}) for _ in range(2))
    assert first.status_code == 202 and first.json()["id"] == second.json()["id"]
    run_jobs()
    job = api.get(f"{url}jobs/{first.json()['id']}/").json()
    assert (job["status"], job["result"]["counts"]["candidates"]) == ("done", 2)


def test_the_overview_leads_to_the_button_and_again_after_new_queries(
    project, engineer, pages_as, api_as, run_jobs
):
    pages, api, url = pages_as(engineer), api_as(engineer), "/p/shop/data/retrieve/"

    def next_page():
        return api.get("/api/v1/projects/shop/overview/").json()["next_step"]["page"]

    add(project, DOCUMENTS)
    assert next_page() != url and "no queries" in pages.get(url).text
    add(project, queries=["oak"])
    assert next_page() == url
    assert "<progress" in pages.post(url, {"top": 2}, follow=True).text and next_page() == url
    run_jobs()
    assert next_page() != url and "2 candidates" in pages.get(url).text
    add(project, queries=["lamp"])
    assert next_page() == url and "have come in since" in pages.get(url).text
