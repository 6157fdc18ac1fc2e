import pytest

from annotations.importing.jobs import import_job
from annotations.importing.loading import import_rows
from annotations.models import Candidate, Import
from projects.jobs import enqueue
from projects.models import Job


@import_job("find_for_a_test")
def find(job):
    found = ({"query": "desk", "doc_id": doc_id, "rank": rank} for doc_id, rank in job.params["hits"])
    import_rows(job, "Search", {"documents": [{"doc_id": "007", "title": "Oak"}], "hits": found})


def test_a_job_imports_the_rows_that_it_makes(project, view, run_jobs, settings, small_batches):
    job = enqueue(project, "find_for_a_test", {"hits": [["007", 1], ["b", 2], ["c", 3]]})
    run_jobs()
    source = Import.objects.get()
    assert (source.name, source.status, source.job, source.job.status) == ("Search", "published", job, "done")
    assert view().contents == {("desk", "007"): {"title": "Oak"}}
    assert view().rankings == {"imported rank": {("desk", "007"): -1, ("desk", "b"): -2, ("desk", "c"): -3}}
    assert Job.objects.filter(kind="count_imported").exists() and not list(
        settings.MEDIA_ROOT.glob("imports/*")
    )


def test_a_table_may_be_empty(project, run_jobs):
    enqueue(project, "find_for_a_test", {"hits": []})
    run_jobs()
    assert Import.objects.get().status == "published"


@pytest.mark.parametrize(
    ("last", "error"), [(["c", "third"], 'hits, row 3, column "rank"'), (["c"], "Unexpected ValueError")]
)
def test_a_bad_row_or_a_failed_search_fails_the_import(project, view, run_jobs, small_batches, last, error):
    enqueue(project, "find_for_a_test", {"hits": [["a", 1], ["b", 2], last]})
    run_jobs()
    source = Import.objects.get()
    assert source.status == "failed" and source.summary["error"].startswith(error)
    assert not Candidate.objects.published(project).exists()
