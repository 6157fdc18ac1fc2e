from itertools import permutations

import pytest
from django.core.files.base import ContentFile

from annotations.importing import loading
from annotations.importing.staging import TABLES
from annotations.importing.starting import import_files, start_import
from annotations.models import Annotator, Candidate, Field, Import, Judgment, Query
from formats import limits
from projects.errors import Refusal
from projects.jobs import cancel
from projects.jobs.runner import run_job
from projects.models import Job, Project
from tests.annotations.importing.conftest import View
from tests.annotations.importing.samples import CANDIDATES, VOTES, counts


def stored_rows():
    return [model.objects.count() for model in TABLES]


def test_a_first_import(ingest, view, project, small_batches):
    ingest(CANDIDATES, VOTES)
    seen = view()
    assert seen.texts == {"007": "oak desk", "8": "lamp"}
    assert seen.contents[("007", "a")] == {"title": "Oak desk"} and seen.contents[("8", "a")] == {
        "title": "Lamp"
    }
    assert seen.features == {"bm25": {("007", "a"): 2.5, ("8", "a"): 1, ("8", "c"): 0}}
    assert seen.rankings["imported rank"][("007", "b")] == -2
    assert seen.votes == [("007", "a", "b", 1), ("8", "c", "a", 0.5)]
    assert list(Field.objects.values_list("name", "shown", "feature")) == [
        ("title", True, True),
        ("bm25", False, True),
    ]


FORMS = [
    [CANDIDATES, VOTES],
    ["2 qid:1 1:1\n0 qid:1 1:1\n1 qid:2 2:3\n"],
    ["q 0 a 1\nq 0 b 0\n", "q Q0 a 1 2.5 run\nq Q0 c 2 1 run\n", "doc_id,title,year\na,Oak,1999\n"],
    ["query,left,right,choice\nq,a,b,left\nq,a,b,left\n"],
    ["query,left,right,choice,worker\nq,a,b,left,w\nq,b,a,left,w\n"],
    ["query,doc_id,grade,worker,given_at\nq,a,1,w,2024-01-01T10:00:00.5\n"],
    ['{"prompt": "q", "chosen": "Oak", "rejected": "Pine"}'],
]


@pytest.mark.parametrize("files", FORMS)
def test_importing_twice_changes_nothing(ingest, view, files, small_batches):
    ingest(*files)
    before, rows = view(), stored_rows()
    assert counts(ingest(*files)) == {}
    assert view() == before and stored_rows() == rows


@pytest.mark.parametrize("files", FORMS[:3])
def test_a_dry_run_writes_nothing_and_counts_the_same(ingest, files, small_batches):
    preview = ingest(*files, dry_run=True)
    assert preview.status == "previewed" and not any(stored_rows())
    assert preview.summary == ingest(*files).summary


@pytest.mark.parametrize("together", [True, False])
def test_files_may_come_in_any_order(db, together):
    files = [
        "doc_id,title\na,Oak\nb,Pine\n",
        "query_id,query,doc_id,snippet\n1,desk,a,Solid\n",
        "query,left,right,choice\ndesk,a,b,left\n",
    ]
    for number, order in enumerate(permutations(files)):
        project = Project.objects.create(slug=f"p{number}")
        for group in [order] if together else [[file] for file in order]:
            import_files(project, [ContentFile(file, name="file") for file in group])
        seen = View(project)
        assert seen.texts == {"1": "desk"} and seen.votes == [("1", "a", "b", 1)]
        assert seen.contents == {
            ("1", "a"): {"title": "Oak", "snippet": "Solid"},
            ("1", "b"): {"title": "Pine"},
        }


def test_a_second_import_adds_without_disturbing(ingest, view):
    ingest(CANDIDATES, VOTES, split="train")
    before = view()
    second = ingest(
        "query_id,doc_id,Title,clicks\n007,a,Oak desk,5\n007,d,Stool,1\n9,a,Rug,2\n", split="test"
    )
    after = view()
    assert (
        after.splits == {"007": "train", "8": "train", "9": "test"}
        and "for good" in second.summary["notes"][0]
    )
    assert after.votes == before.votes and after.features["bm25"] == before.features["bm25"]
    assert after.features["clicks"] == {("007", "a"): 5, ("007", "d"): 1, ("9", "a"): 2}
    assert after.contents[("007", "d")] == {"title": "Stool"} and "changed_documents" not in counts(second)


def test_letor_features_that_are_left_out_are_zero(ingest, view):
    ingest("1 qid:1 1:5 # a\n", "1 qid:2 2:7 # a\n")
    assert view().features == {"f1": {("1", "a"): 5, ("2", "a"): 0}, "f2": {("1", "a"): 0, ("2", "a"): 7}}


def test_letor_files_that_each_count_from_one_are_not_merged(ingest, view):
    first, second = "1 qid:1 1:5\n", "0 qid:1 1:6\n"
    with pytest.raises(Refusal, match=r"file1, line 1: .* query prefix"):
        ingest(first, second)
    ingest(first)
    with pytest.raises(Refusal, match="query prefix"):
        ingest(second)
    ingest(second, query_prefix="b-")
    ingest(second, same_queries=True)
    assert [query for query, _ in view().candidates] == ["1", "1", "b-1"]


def test_a_new_run_of_the_same_name_replaces_a_querys_list(ingest, view):
    ingest("q Q0 a 1 2 run\nq Q0 b 2 1 run\nr Q0 a 1 3 run\n")
    ingest("q Q0 b 1 5 run\n")
    assert view().rankings == {"run": {("q", "b"): 5, ("r", "a"): 3}}


def test_anonymous_votes_each_count_also_across_files(ingest, view):
    ingest("query,left,right,choice\nq,a,b,left\nq,a,b,left\n")
    second = ingest("query,left,right,choice\nq,a,b,left\nq,a,c,tie\n")
    assert len(view().votes) == 4 and "1 of these" in second.summary["notes"][0]
    assert counts(ingest("Choice;Query;Left;Right\ntie;q;a;c\nA;q;a;b\n")) == {}


def test_new_features_do_not_double_a_files_grades(ingest, view):
    ingest("2 qid:1 1:1 # a\n")
    ingest("2 qid:1 1:1 2:4 # a\n0 qid:1 1:3 # b\n")
    assert view().votes == [("1", "a", "", 2), ("1", "b", "", 0)]


def test_an_annotators_latest_answer_counts(ingest, view):
    header = "query,left,right,worker,choice\n"
    ingest(header + "q,a,b,w,left\nq,a,b,w,right\n")
    assert view().votes == [("q", "a", "b", 0)]
    ingest(header + "q,a,b,w,left\n")
    assert view().votes == [("q", "a", "b", 1)]
    assert counts(ingest(header + "q,a,b,w,left\nq,a,c,w,tie\n"))["judgments"] == 1
    ingest("query,left,right,worker,choice,given_at\nq,a,b,w,tie,2020-01-01\n")
    assert view().votes[0] == ("q", "a", "b", 1)


def test_a_judgments_details_are_kept(ingest):
    ingest(
        "query,left,right,choice,annotator,annotator_kind,seconds,comment,reason\n"
        "q,a,b,left_slightly,bot,model,1.5,close,disputed\n"
        "q,a,c,neither,w,,,,off topic\nq,b,c,cant_judge,w,,,,\n"
    )
    names = ("kind", "value", "steps", "neither", "active_ms", "comment", "reason", "annotator__is_model")
    assert list(Judgment.objects.order_by("pk").values_list(*names)) == [
        (Judgment.Kind.PREFERENCE, 0.75, 5, False, 1500, "close", Judgment.Reason.DISPUTED, True),
        (Judgment.Kind.PREFERENCE, 0.5, 5, True, None, "off topic", Judgment.Reason.IMPORTED, False),
        (Judgment.Kind.CANNOT_JUDGE, None, 0, False, None, "", Judgment.Reason.IMPORTED, False),
    ]


def test_a_whole_file_can_be_a_models(ingest):
    ingest("q 0 a 1\n", annotator_kind="model")
    assert Annotator.objects.get().is_model and Judgment.objects.get().annotator_id


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("query_id,query,doc_id\n007,floor lamp,a\n", 'line 2: The query "007" is "oak desk"'),
        ("query_id,doc_id,split\n1,a,train\n1,b,test\n", 'line 3: The query "1" has the split "train"'),
        ("query_id,doc_id,title\n1,a,Oak\n1,b,Pine\n1,a,Elm\n", 'line 4: The document "a" came earlier'),
        ("query_id,doc_id,grade\n1,a,1\n1,b,1\n1,c,1\n1,d,fine\n", 'line 5, column "grade"'),
        ("doc_id,bm25\na,1\n", "a feature of candidates"),
        ("query,doc_id,grade,worker,annotator_kind\nq,a,1,first,model\n", "both a person and a model"),
    ],
)
def test_a_bad_file_leaves_nothing_behind(ingest, view, small_batches, content, message):
    ingest(CANDIDATES, VOTES)
    before, rows = view(), stored_rows()
    with pytest.raises(Refusal, match=message):
        ingest("doc_id,brand\nz,Acme\n", content)
    assert view() == before and stored_rows() == rows
    assert message in Import.objects.get(status="failed").summary["error"]


def test_candidates_a_query_are_limited(ingest):
    rows = "".join(f"q,{number}\n" for number in range(limits.CANDIDATES_A_QUERY))
    ingest(f"query,doc_id\n{rows}")
    with pytest.raises(Refusal, match="more candidates than the limit"):
        ingest("query,doc_id\nq,one more\n")


def test_rankings_and_a_projects_fields_are_limited(ingest, monkeypatch):
    monkeypatch.setattr(limits, "RANKINGS", 1)
    with pytest.raises(Refusal, match="limit of 1"):
        ingest("q Q0 a 1 1 one\nq Q0 a 1 1 two\n")
    monkeypatch.setattr(limits, "FIELDS", 1)
    with pytest.raises(Refusal, match="more fields than the limit"):
        ingest("doc_id,title\na,Oak\n", "doc_id,brand\na,Acme\n")


class Killed(BaseException):
    pass


def test_an_import_is_hidden_until_it_ends_and_starts_afresh_when_killed(
    project, view, monkeypatch, run_jobs
):
    def die(self):
        raise Killed

    source = start_import(project, [ContentFile(CANDIDATES, name="a"), ContentFile(VOTES, name="b")])
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(loading.Loader, "publish", die)
        run_job(source.job_id)
    assert Candidate.objects.count() == 4 and view().candidates == []
    Job.objects.update(status="queued")
    run_jobs()
    assert len(view().votes) == Judgment.objects.count() == Query.objects.count() == 2


def test_a_cancelled_import_is_tidied_away(project, monkeypatch, run_jobs):
    from annotations.importing.jobs import look_for_leftovers

    source = start_import(project, [ContentFile(CANDIDATES, name="a")])
    publish = loading.Loader.publish
    monkeypatch.setattr(loading.Loader, "publish", lambda self: (cancel(source.job), publish(self)))
    run_jobs()
    assert Import.objects.get().status == "failed" and any(stored_rows())
    look_for_leftovers()
    run_jobs()
    assert not any(stored_rows())
