import pytest

from annotations.models import Candidate, Document, Judgment, Query
from projects.errors import Refusal
from tests.annotations.importing.samples import CANDIDATES, VOTES, counts


@pytest.mark.parametrize(
    "mistake",
    [
        "query_id,doc_id,title,bm25,clicks,rank,system\n007,a,Changed,9,1,5,dense\n9,z,New,1,1,1,dense\n",
        "query_id,query,context,tags\n007,oak desk,For an office,head\n",
        "doc_id,title\na,Changed\n",
        "query_id,left,right,annotator,choice\n007,a,b,first,right\n007,a,z,third,tie\n",
    ],
)
def test_withdrawing_restores_what_was_there(ingest, view, withdraw, project, mistake):
    def details():
        return list(Query.objects.visible(project).order_by("pk").values()), set(
            Candidate.objects.published(project).values_list("system")
        )

    ingest(CANDIDATES, VOTES)
    before, details_before = view(), details()
    source = ingest(mistake)
    assert view() != before or details() != details_before
    withdraw(source)
    assert view() == before and details() == details_before


def test_an_import_that_another_builds_on_waits_for_it(ingest, view, withdraw):
    first, unrelated, second = ingest(CANDIDATES), ingest("query,doc_id\nrug,r\n"), ingest(VOTES)
    ingest(CANDIDATES)
    with pytest.raises(Refusal, match="build on this one"):
        withdraw(first)
    withdraw(unrelated)
    withdraw(second)
    withdraw(first)
    assert view().candidates == []


def test_a_corrected_import_brings_back_peoples_judgments(ingest, view, withdraw, project):
    mistake = ingest(CANDIDATES, VOTES, split="test")
    left, right = Candidate.objects.filter(query__query_id="8").order_by("doc_id")
    Judgment.objects.create(project=project, query=left.query, left=left, right=right, kind=0, value=1)
    withdraw(mistake)
    with pytest.raises(Refusal):
        ingest(CANDIDATES, "query,doc_id,grade\nq,a,fine\n")
    assert view().candidates == []
    corrected = ingest(CANDIDATES.replace("Shade", "Blind"), VOTES, split="train")
    assert counts(corrected)["changed_after_judging"] == 1
    assert view().votes == [("007", "a", "b", 1), ("8", "a", "c", 1), ("8", "c", "a", 0.5)]
    assert set(view().splits.values()) == {"train"} and len(view().rankings) == 1


def test_a_changed_document_is_a_new_version_and_is_counted(ingest, view):
    ingest(CANDIDATES, "query_id,left,right,choice\n007,a,b,left\n")
    changed = ingest("query_id,doc_id,title\n007,a,Oak table\n007,b,Pine shelf\n8,c,Blind\n")
    assert counts(changed) == {"documents": 2, "changed_documents": 2, "changed_after_judging": 1}
    assert view().contents[("007", "a")] == {"title": "Oak table"} and Document.objects.count() == 6


def test_a_new_column_of_documents_changes_nothing_that_was_judged(ingest, view):
    ingest("doc_id,title\na,Oak\n", "q 0 a 1\n")
    assert counts(ingest("doc_id,price\na,5\n")) == {"documents": 1, "fields": 1}
    assert view().contents == {("q", "a"): {"title": "Oak", "price": 5}}
    assert counts(ingest("doc_id,title\na,Elm\n"))["changed_after_judging"] == 1
