import math

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.data.browsing import count_contents
from annotations.index import load_index
from annotations.models import Candidate, Import, Judgment, Query, Ranking
from projects.models import Project
from tests.building import add_judgment, add_query

API = "/api/v1/projects/shop/"


@pytest.fixture
def desks(project):
    add_query(project, "q2", 3, text="Éclair tin", split="test")
    documents = {"a": {"title": "<b>Oak</b> desk"}, "b": {"title": "Pine desk"}}
    return add_query(project, "007", documents, text="oak desk", features=[[0.1], [math.nan]], grades=[2, 0])


@pytest.fixture
def api(api_as, engineer):
    return api_as(engineer)


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("", ["007", "q2"]),
        ("search=OAK", ["007"]),
        ("search=éclair", ["q2"]),
        ("search=%25", []),
        ("query_id=7", []),
        ("query_id=007", ["007"]),
        ("split=test", ["q2"]),
        ("retired=true", []),
    ],
)
def test_queries_are_found(desks, api, asked, found):
    assert [query["query_id"] for query in api.get(f"{API}queries/?{asked}").json()["results"]] == found


def test_a_query_lists_its_candidates_with_fields_and_features(desks, api):
    query = api.get(f"{API}queries/{desks[0].query_id}/").json()
    assert (query["query"], query["candidates"], query["judgments"]) == ("oak desk", 2, 2)
    first, second = api.get(f"{API}queries/{query['id']}/candidates/").json()["results"]
    assert (first["fields"], first["features"]) == ({"title": "<b>Oak</b> desk"}, {"f1": 0.1})
    assert second["features"] == {}


def test_retiring_takes_a_row_out_of_what_counts_and_restoring_brings_it_back(project, desks, api):
    for url, left in [(f"{API}candidates/{desks[0].pk}/", 4), (f"{API}queries/{desks[0].query_id}/", 3)]:
        revision = Project.objects.get().revision
        assert api.patch(url, {"retired": True}).json()["retired"] is True
        assert len(load_index(project)) == left
        assert Project.objects.get().revision > revision
        assert api.patch(url, {"retired": False}).json()["retired"] is False
        assert len(load_index(project)) == 5
    assert Judgment.objects.count() == 2
    assert not project.jobs.exists()


def test_the_page_retires_and_restores(desks, pages_as, engineer):
    client, url = pages_as(engineer), f"/p/shop/data/queries/{desks[0].query_id}/"
    page = client.post(url, {"candidate": desks[0].pk, "retired": "true"}, follow=True).text
    assert "Restore a" in page
    assert "&lt;b&gt;Oak" in page
    client.post(url, {"retired": "true"})
    client.post(url, {"candidate": desks[0].pk})
    assert not Candidate.objects.filter(retired=True).exists()
    assert "oak desk" in client.get("/p/shop/data/?show=retired").text


def test_other_projects_and_unpublished_imports_stay_out_of_sight(project, desks, api):
    elsewhere = add_query(Project.objects.create(slug="other", name="Other"), "q", 1)[0]
    staging = Import.objects.create(project=project)
    staged = Candidate.objects.create(query_id=desks[0].query_id, source=staging, doc_id="c")
    query = Query.objects.create(project=project, source=staging, query_id="new")
    add_judgment(project, staged, None, 1, source=staging)
    Ranking.objects.create(project=project, source=staging, name="staged", ready=True)
    Ranking.objects.create(project=project, name="bm25", ready=True)

    for path in [
        f"candidates/{elsewhere.pk}",
        f"queries/{elsewhere.query_id}",
        f"candidates/{staged.pk}",
        f"queries/{query.pk}",
        f"queries/{10**30}",
    ]:
        assert api.patch(f"{API}{path}/", {"retired": True}).status_code == 404
    counts = count_contents(project)
    assert (counts.queries, counts.held_out, counts.candidates, counts.judgments) == (2, 1, 5, 2)
    assert [ranking["name"] for ranking in api.get(f"{API}rankings/").json()["results"]] == ["bm25"]


def test_a_nul_in_a_search_is_refused(api, pages_as, engineer):
    assert api.get(f"{API}queries/?search=%00").status_code == 400
    assert pages_as(engineer).get("/p/shop/data/?search=%00").status_code == 400


def test_an_empty_project_says_what_to_do(pages_as, engineer):
    assert "No queries yet" in pages_as(engineer).get("/p/shop/data/").text


def test_statements_do_not_grow_with_the_rows(project, desks, pages_as, engineer):
    client = pages_as(engineer)

    def statements(query):
        urls = [
            "/p/shop/data/",
            f"/p/shop/data/queries/{query}/",
            f"{API}queries/",
            f"{API}queries/{query}/candidates/",
        ]
        with CaptureQueriesContext(connection) as captured:
            assert {client.get(url).status_code for url in urls} == {200}
        return len(captured)

    few = statements(desks[0].query_id)
    many = [add_query(project, f"more{n}", 20, features=[[1]] * 20) for n in range(10)]
    assert statements(many[0][0].query_id) <= few <= 45
