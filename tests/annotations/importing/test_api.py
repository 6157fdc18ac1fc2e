import json
import re
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotations.importing.jobs import look_for_leftovers
from annotations.models import Import
from tests.annotations.importing.samples import CANDIDATES, VOTES

URL = "/api/v1/projects/shop/imports/"
ROW = {"query": "desk", "doc_id": "007", "title": "Oak"}


@pytest.fixture
def api(api_as, engineer):
    return api_as(engineer)


def upload(api, *contents, **options):
    files = [SimpleUploadedFile(f"file{n}.csv", content.encode()) for n, content in enumerate(contents)]
    return api.post(URL, {"file": files, **options}, format="multipart")


def kept_files(settings):
    return list(settings.MEDIA_ROOT.glob("imports/*"))


def test_a_refusal_comes_with_remedies(project, engineer, api_as, run_jobs):
    client, address = api_as(engineer), f"/api/v1/projects/{project.slug}/imports/"
    rows = [{"query": "q", "hits": [{"doc_id": "a", "grade": 2}]}]
    remedy = client.post(address, {"rows": rows}, format="json").json()["error"]["remedies"][0]
    assert (
        client.post(address, {"rows": rows, "mapping": remedy["mapping"]}, format="json").status_code == 202
    )

    def upload(mapping):
        files = [
            ContentFile("1\tOak\n", name="titles.tsv"),
            ContentFile("query,doc_id\nr,1\n", name="found.csv"),
        ]
        started = client.post(
            address, {"file": files, "mapping": json.dumps(mapping)}, format="multipart"
        ).json()
        run_jobs()
        return client.get(f"{address}{started['id']}/").json()

    assert upload(upload({})["remedies"][0]["mapping"])["counts"]["documents"] == 1


def test_files_are_imported_by_a_job(api, view, run_jobs, settings):
    mapping = json.dumps({"columns": {"bm25": "ignore"}})
    started = upload(api, CANDIDATES, VOTES, split="test", mapping=mapping)
    assert (started.status_code, started.json()["status"]) == (202, "staging") and view().candidates == []
    run_jobs()
    done = api.get(f"{URL}{started.json()['id']}/").json()
    assert (done["status"], done["counts"]["held_out_queries"], done["counts"]["judgments"]) == (
        "published",
        2,
        2,
    )
    assert [table["kind"] for table in done["tables"]] == ["candidates", "preferences"]
    assert view().features == {} and kept_files(settings) == []


def test_rows_are_imported_and_withdrawn(api, view, run_jobs):
    pk = api.post(URL, {"rows": [ROW]}).json()["id"]
    assert api.post(f"{URL}{pk}/withdraw/").status_code == 409
    run_jobs()
    assert view().contents == {("desk", "007"): {"title": "Oak"}}
    assert api.post(f"{URL}{pk}/withdraw/").status_code == 202
    run_jobs()
    assert view().candidates == [] and api.get(URL).json()["results"][0]["status"] == "withdrawn"


def test_a_dry_run_keeps_its_upload_for_a_day(api, view, run_jobs, settings):
    api.post(URL, {"rows": [ROW], "dry_run": True})
    run_jobs()
    assert api.get(URL).json()["results"][0]["counts"]["candidates"] == 1 and view().candidates == []
    for age, kept in (0, 1), (2, 0):
        Import.objects.update(created_at=timezone.now() - timedelta(days=age))
        look_for_leftovers()
        run_jobs()
        assert len(kept_files(settings)) == kept


@pytest.mark.parametrize(
    "log",
    [
        "fullVisitorId,from,user_query,slot,what\nv-71,192.0.2.7,desk,1,tap\nv-72,2001:db8:0:1::7,lamp,x,tap",
        "Export\n\nsession,who,query,grade\nv-71,v-72@example.com,desk,tap\nv-72,,lamp,view",
        '{"user": {"id": "v-71"}, "ip": "192.0.2.7", "term": "desk"}\n{"term": "lamp"}\n{"term": ',
    ],
)
def test_a_log_that_is_not_known_for_one_leaves_no_visitor_in_its_import(api, run_jobs, log):
    upload(api, log)
    run_jobs()
    stored = repr(Import.objects.values().get(status="failed"))
    assert not re.search("v-7|192.0|db8", stored) and (log[0] == "{" or "desk" in stored)
    Import.objects.update(created_at=timezone.now() - timedelta(days=2))
    look_for_leftovers()
    run_jobs()
    assert Import.objects.get().tables == []


def test_a_bad_file_fails_with_its_place(api, run_jobs):
    upload(api, "query,doc_id,grade\nq,a,fine\n")
    run_jobs()
    assert api.get(URL).json()["results"][0]["error"].startswith('file0.csv, line 2, column "grade"')


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "rows"),
        ({"rows": [5]}, "rows"),
        ({"rows": [ROW, {**ROW, "title": "\0"}]}, 'row 2, column "title"'),
        ({"rows": [{**ROW, "price": 1e300}]}, "too large"),
        ({"rows": [ROW], "split": "dev"}, "train, test"),
        ({"rows": [ROW], "mapping": {"colums": {}}}, "not part of a mapping"),
        ({"rows": [ROW], "mapping": {"columns": {"title": "headline"}}}, "Use one of"),
        ({"rows": [ROW], "mapping": {"columns": {"\0": "field"}}}, "NUL"),
        ({"rows": [ROW], "mapping": {"encoding": "rot13"}}, "not a text encoding"),
    ],
)
def test_bad_requests_are_refused_at_once(api, body, message):
    response = api.post(URL, body)
    assert response.status_code == 400 and message in response.json()["error"]["message"]
    assert not Import.objects.exists()


def test_an_upload_over_the_limit_is_refused(api, monkeypatch):
    monkeypatch.setattr("formats.limits.FILE_BYTES", 100)
    assert upload(api, CANDIDATES).status_code == 413


def test_changed_candidates_can_be_judged_again(api, ingest):
    ingest(CANDIDATES, VOTES)
    changed = ingest("query_id,doc_id,title\n007,a,Oak table\n")
    assert api.post(f"{URL}{changed.pk}/judge-again/").json() == {"queued": 1}
    assert api.post(f"{URL}{changed.pk}/judge-again/").status_code == 409


def test_lists_take_a_fixed_number_of_queries(api, pages_as, engineer, ingest, django_assert_max_num_queries):
    for number in range(6):
        ingest(f"query,doc_id\nq,{number}\n", dry_run=True)
    pages = pages_as(engineer)
    with django_assert_max_num_queries(4):
        assert api.get(URL).json()["count"] == 6
    with django_assert_max_num_queries(5):
        assert pages.get("/p/shop/data/imports/").status_code == 200
