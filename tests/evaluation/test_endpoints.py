import csv
import io

import jsonschema
import numpy as np
import pytest

from annotations.models import Candidate, Pool, Query
from evaluation.agreement.api import AnnotatorPage
from evaluation.agreement.report import AgreementReport
from evaluation.endpoints import shape
from evaluation.held_out.api import QueryPage
from evaluation.held_out.report_types import Comparison, HeldOutReport
from evaluation.held_out.systems import SystemsReport
from evaluation.held_out.trec import TrecReport
from tests.building import add_judgment, add_query

REPORTS = {
    "evaluation/": HeldOutReport,
    "evaluation/comparison/": Comparison,
    "evaluation/queries/": QueryPage,
    "evaluation/systems/": SystemsReport,
    "evaluation/trec/": TrecReport,
    "agreement/": AgreementReport,
    "agreement/annotators/": AnnotatorPage,
}
API, PAGES = "/api/v1/projects/shop/", "/p/shop/"


@pytest.fixture
def api(api_as, engineer):
    return api_as(engineer)


def json_schema(openapi):
    """OpenAPI 3.0 spells null as `nullable`."""
    if not isinstance(openapi, dict):
        return openapi
    schema = {name: json_schema(part) for name, part in openapi.items()}
    return {"anyOf": [schema, {"type": "null"}]} if schema.get("nullable") else schema


@pytest.mark.parametrize("data", ["nothing", "graded", "crowd"])
def test_every_report_is_a_page_a_documented_answer_and_a_download(
    request, data, project, api, pages_as, admin, add_ranking
):
    if data != "nothing":
        request.getfixturevalue(data)
        Query.objects.update(tags=["=tag"], text="=1+1 <b>")
        Candidate.objects.filter(doc_id="d000").update(system="old")
        Candidate.objects.filter(doc_id="d001").update(system="new")
    add_ranking("Run", np.arange(Candidate.objects.count()))
    for path, result in REPORTS.items():
        page = pages_as(admin).get(PAGES + path)
        assert page.status_code == 200
        assert b"1+1 <b>" not in page.content
        jsonschema.validate(api.get(API + path).json(), json_schema(shape(result)))
        download = api.get(API + path, {"format": "csv"})
        assert "attachment" in download["Content-Disposition"]
        assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(download.text)) for cell in row)


def test_pages_of_a_large_project_show_progress_then_figures_in_few_queries(
    graded, large, pages_as, engineer, run_jobs, django_assert_max_num_queries
):
    pages = pages_as(engineer)
    assert all(b"Computing the figures" in pages.get(PAGES + path).content for path in REPORTS)
    run_jobs()
    for path in REPORTS:
        with django_assert_max_num_queries(11):
            assert b"nothing has changed since" in pages.get(PAGES + path).content
    graded.note_change()
    assert b"has changed since." in pages.get(PAGES + "evaluation/").content


@pytest.mark.parametrize("query", ["k=0", "k=nan", "k=1e99", "source=x", "ranking=%00", "sort=x", "status=x"])
def test_bad_choices_are_refused(project, api, pages_as, engineer, query):
    assert api.get(f"{API}evaluation/queries/?{query}").status_code == 400
    assert pages_as(engineer).get(f"{PAGES}evaluation/queries/?{query}").status_code == 400


def test_the_query_table_sorts_searches_and_pages(graded, api):
    def listed(**choices):
        return api.get(API + "evaluation/queries/", {"against": "Production", **choices}).json()

    differences = [row["difference"] for row in listed(sort="difference")["results"]]
    assert differences == sorted(differences)
    assert [row["query_id"] for row in listed(search="Q00", sort="-query_id")["results"]][:2] == [
        "q009",
        "q006",
    ]
    assert (len(listed(page_size=15, page=2)["results"]), listed(status="unjudged")["count"]) == (5, 0)
    rows = list(csv.DictReader(io.StringIO(api.get(API + "evaluation/queries/?format=csv&page_size=2").text)))
    assert len(rows) == 20


def test_systems_win_by_their_share_of_each_pairs_votes(project, api):
    for number in range(2):
        old, new = add_query(project, f"q{number}", 2)
        for vote in (0, 0, 0.5, 0.5)[: 4 - 3 * number]:
            add_judgment(project, old, new, vote)
    Candidate.objects.update(system="new")
    Candidate.objects.filter(doc_id="d000").update(system="old")
    systems = api.get(API + "evaluation/systems/").json()["systems"]
    assert [(one["system"], one["win_rate"]) for one in systems] == [("new", 0.875), ("old", 0.125)]


def test_trec_mode_keeps_unjudged_candidates_and_breaks_ties_by_id(project, api, add_ranking):
    relevant, *_ = add_query(project, "q", {"B": None, "a": None, "c": None}, split="test")
    add_judgment(project, relevant, None, 1.6)
    add_ranking("Run", [1, 1, 1])
    measures = api.get(API + "evaluation/trec/?level=2").json()["per_query"][0]["measures"]
    assert (measures["ndcg_cut_10"], measures["recip_rank"]) == pytest.approx((0.5, 1 / 3))


def test_one_click_pools_both_top_tens(project, pages_as, engineer, api, add_ranking, run_jobs):
    candidates = add_query(project, "judged", 40, split="test")
    add_query(project, "untouched", 40, split="test")
    add_judgment(project, candidates[20], candidates[21], 1)
    first, second = (add_ranking(name, sign * np.arange(80)) for name, sign in (("Up", 1), ("Down", -1)))
    choice = {"ranking": first.pk, "against": second.pk}
    assert b"Have both top tens judged" in pages_as(engineer).get(PAGES + "evaluation/comparison/").content
    assert pages_as(engineer).post(PAGES + "evaluation/pool/", choice).status_code == 302
    run_jobs()
    pooled = candidates[:10] + candidates[20:22] + candidates[30:]
    assert sorted(Pool.objects.get().candidate_ids) == [candidate.pk for candidate in pooled]
    assert api.post(API + "evaluation/pool/", choice).status_code == 202
    assert api.post(API + "evaluation/pool/", {**choice, "against": "unknown"}).status_code == 404
