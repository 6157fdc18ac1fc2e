import pytest
from django.core.files.base import ContentFile

from annotations.data.browsing import count_contents, find_queries, with_sizes
from annotations.data.fields import change_fields
from annotations.importing.starting import start_again, start_import
from annotations.models import Annotator, Candidate, Field, Judgment, Query, Ruling
from formats.mapping import Mapping
from projects.errors import Refusal
from tests.annotations.importing.samples import CANDIDATES, VOTES, counts

IDS = "query_id,doc_id,title\n1,a,Desk\n1,b,Lamp\n2,a,Desk\n2,b,Lamp\n"


def with_texts(first, second):
    return (
        IDS.replace("query_id,", "query_id,query,").replace("1,", f"1,{first},").replace("2,", f"2,{second},")
    )


def texts(first, second):
    return f"query_id,query\n1,{first}\n2,{second}\n"


@pytest.fixture
def judge(project):
    def judge(query_id):
        left, right = Candidate.objects.published(project).filter(query__query_id=query_id).order_by("doc_id")
        return Judgment.objects.create(
            project=project, query=left.query, left=left, right=right, kind=0, value=1
        )

    return judge


@pytest.mark.parametrize("corrected", [[with_texts("lamp", "Desk")], [IDS, texts("lamp", "Desk")]])
def test_answers_follow_the_text_that_was_shown(ingest, withdraw, judge, view, project, corrected):
    mistake = ingest(with_texts("desk", "lamp"))
    answer = judge("1")
    Ruling.objects.create(project=project, query=answer.query, left=answer.left, right=answer.right, value=0)
    withdraw(mistake)
    preview = ingest(*corrected, dry_run=True)
    assert ingest(*corrected).summary == preview.summary and counts(preview)["revived_answers"] == 1
    assert view().texts == {"1": "lamp", "2": "Desk"} and view().votes == [("2", "a", "b", 1)]
    assert Ruling.objects.get().query.query_id == "2"


@pytest.mark.parametrize("unrelated", [with_texts("rug", "sofa"), IDS])
def test_an_id_alone_brings_no_answer_back(ingest, withdraw, judge, view, unrelated):
    mistake = ingest(with_texts("desk", "lamp"))
    judge("1")
    withdraw(mistake)
    other = ingest(unrelated)
    assert view().votes == [] and "desk" not in view().texts.values()
    assert (
        "1 answer to withdrawn candidates will not come back, because no query" in other.summary["notes"][0]
    )
    withdraw(other)
    ingest(with_texts("desk", "lamp"))
    assert view().votes == [("1", "a", "b", 1)]


def test_queries_with_no_text_come_back_by_their_ids(ingest, withdraw, judge, view):
    mistake = ingest(IDS)
    judge("2")
    withdraw(mistake)
    ingest(with_texts("desk", "lamp"))
    assert view().votes == [("2", "a", "b", 1)]


def test_twins_each_keep_their_own_answers(ingest, withdraw, judge, view):
    mistake = ingest(with_texts("desk", "desk"))
    judge("2")
    withdraw(mistake)
    ingest(with_texts("desk", "desk").replace("title\n", "title\n0,desk,a,Desk\n"))
    assert view().votes == [("2", "a", "b", 1)]


def test_a_context_is_part_of_what_was_shown(ingest, withdraw, judge, view):
    contexts = "query_id,query,context\n1,desk,{}\n2,desk,{}\n".format
    mistake = ingest(contexts("home", "office"), IDS)
    judge("1")
    withdraw(mistake)
    ingest(contexts("office", "home"), IDS)
    assert view().votes == [("2", "a", "b", 1)]
    assert counts(ingest(contexts("office", "school")))["changed_after_judging"] == 2


def test_withdrawing_only_the_texts_cannot_swap_them(ingest, withdraw, judge, view):
    candidates, mistake = ingest(IDS), ingest(texts("desk", "lamp"))
    judge("1")
    withdraw(mistake)
    assert view().texts == {"1": "desk", "2": ""}
    with pytest.raises(Refusal, match="withdraw the imports that have it"):
        ingest(texts("lamp", "desk"))
    withdraw(candidates)
    ingest(texts("lamp", "desk"), IDS)
    assert view().votes == [("2", "a", "b", 1)]


def test_the_preview_says_why_answers_stay_away_and_the_totals_agree(ingest, withdraw, judge, project):
    no_ids = "query,title,colour\ndesk,Oak,{0}\ndesk,Pine,{0}\n".format
    mistake = ingest(no_ids("rde"))
    judge("desk")
    withdraw(mistake)
    (note,) = ingest(no_ids("red"), dry_run=True).summary["notes"]
    assert note.startswith("1 answer to withdrawn candidates will not come back") and "no doc_id" in note
    ingest(no_ids("red"))
    totals, (query,) = count_contents(project), with_sizes(project, list(find_queries(project)))
    assert (totals.candidates, totals.judgments, totals.set_aside) == (2, 0, 1)
    assert (query.candidate_count, query.judgment_count) == (2, 0)


def test_an_admins_choices_outlast_a_withdrawal_and_the_imports_own_do_not(ingest, withdraw, project):
    table = "query,doc_id,title,{},maker,price\nq,a,Oak,cheap,Acme,5\n".format
    mistake = ingest(table("margin note"))
    named = {field.name: field for field in Field.objects.all()}
    hidden = {"shown": False, "position": 9}
    change_fields(project, {named["margin note"]: hidden, named["price"]: {"shown": True}})
    withdraw(mistake)
    ingest(table("Margin_Note"), columns={"maker": "hidden"})
    shown = list(Field.objects.visible(project).values_list("name", "shown"))
    assert shown == [("title", True), ("maker", False), ("price", True), ("Margin_Note", False)]


def test_an_annotators_standing_outlasts_a_withdrawal(ingest, withdraw):
    withdraw(ingest(VOTES, annotator_kind="model"))
    again = ingest(VOTES)
    assert not Annotator.objects.filter(is_model=True).exists()
    Annotator.objects.filter(name="first").update(is_model=True, excluded=True)
    withdraw(again)
    ingest(VOTES)
    assert Annotator.objects.get(is_model=True, excluded=True).name == "first"


def test_a_failed_import_that_is_read_again_brings_nothing_back(ingest, withdraw, project, view, run_jobs):
    withdraw(ingest(CANDIDATES, VOTES))
    before = [list(model.objects.order_by("pk").values()) for model in (Query, Candidate, Field, Annotator)]
    files = [ContentFile(CANDIDATES, name="a"), ContentFile("query,doc_id,grade\nq,a,fine\n", name="b")]
    failed = start_import(project, files)
    run_jobs()
    assert [list(m.objects.order_by("pk").values()) for m in (Query, Candidate, Field, Annotator)] == before
    failed.refresh_from_db()
    start_again(failed, Mapping({"title": "ignore"}, {"fine": "1"}), dry_run=False, user=None)
    run_jobs()
    assert [field.name for field in Field.objects.visible(project)] == ["bm25"]
    assert len(view().candidates) == 5
