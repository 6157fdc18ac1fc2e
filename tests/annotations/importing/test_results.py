import pytest

from annotations.data.current_ranking import current_ranking
from annotations.importing.jobs import import_job
from annotations.importing.results import Hit, dated_name, import_results, queries_to_search
from annotations.models import Field
from projects.jobs import enqueue


def hit_of(doc_id, score, *rest):
    return Hit(doc_id, float(score), *rest)


@import_job("search_for_a_test")
def search(job):
    found = job.params["found"]
    queries = queries_to_search(job.project).items()
    results = ((pk, [hit_of(*hit) for hit in found[text]]) for pk, text in queries if text in found)
    import_results(job, job.params["name"], results, notes=["A note."])


@pytest.fixture
def bring(project, ingest, run_jobs, small_batches):
    ingest(b"query_id,query\nq1,desk\nq2,lamp\n")

    def bring(name="engine", **found):
        enqueue(project, "search_for_a_test", {"name": name, "found": found})
        run_jobs()
        return project.imports.order_by("pk").last()

    return bring


def test_hits_become_candidates_documents_features_and_the_current_ranking(project, bring, view):
    oak = {"title": "Oak", "price": 12, "grade": "A", "query": "oak desk"}
    source = bring(
        desk=[["007", 2.5, oak, {"bm25": 1.5}], ["b", 1, {"title": "Pine"}, {"phrase": 1}], ["007", 0.5]],
        lamp=[["007", 3, {"title": "Changed meanwhile"}, {"bm25": 0.5}]],
    )
    seen = view()
    assert seen.rankings == {"engine": {("q1", "007"): 2.5, ("q1", "b"): 1, ("q2", "007"): 3}}
    assert seen.contents == {("q1", "007"): oak, ("q1", "b"): {"title": "Pine"}, ("q2", "007"): oak}
    assert seen.features == {"bm25": {("q1", "007"): 1.5, ("q2", "007"): 0.5}, "phrase": {("q1", "b"): 1}}
    assert set(Field.objects.filter(shown=True).values_list("name", flat=True)) == set(oak)
    assert (current_ranking(project).name, source.summary["notes"]) == ("engine", ["A note."])


def test_a_result_replaces_its_querys_list_until_it_is_withdrawn(bring, view, withdraw):
    bring(desk=[["a", 2], ["b", 1]], lamp=[["a", 1]])
    first = view()
    assert not any(bring(desk=[["a", 2], ["b", 1]]).summary["counts"].values()) and view() == first
    later = bring(desk=[["c", 5], ["b", 1]], lamp=[])
    assert view().rankings == {"engine": {("q1", "c"): 5, ("q1", "b"): 1}} and len(view().candidates) == 4
    withdraw(later)
    assert view() == first


@pytest.mark.parametrize(
    ("hits", "error"),
    [([], "No query found"), ([["a", 2], ["", 1]], "A result has the id"), ([["a", "nan"]], "The result")],
)
def test_unusable_results_import_nothing(bring, view, hits, error):
    source = bring(desk=hits)
    assert source.status == "failed" and source.summary["error"].startswith(error)
    assert not view().candidates and not view().rankings


def test_a_dated_name_is_never_used_twice(project, bring):
    bring(name := dated_name(project, "solr"), desk=[["a", 1]])
    assert name.startswith("solr 20") and dated_name(project, "solr") != name
