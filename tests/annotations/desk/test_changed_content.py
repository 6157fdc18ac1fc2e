import uuid

import pytest

from annotations.data.fields import change_fields
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Document, Field, Import, Judgment
from annotations.queue.queueing import judge_again
from tests.annotations.conftest import API
from tests.building import add_query


@pytest.fixture
def change(project):
    """Changes what annotators see of a document whose title was "secret"."""
    add_query(project, "q", {"a": {"title": "first", "body": "text"}, "b": {"body": "text"}})
    later = Import.objects.create(project=project, status=Import.Status.PUBLISHED)

    def add_version(source, **content):
        query = project.queries.get()
        Document.objects.create(project=project, source=source, query=query, doc_id="a", content=content)
        project.note_change()

    def apply(how):
        if how == "replaced":
            add_version(later, title="new", body="text")
        elif how == "withdrawn":
            Import.objects.filter(pk=later.pk).update(status=Import.Status.WITHDRAWN)
            project.note_change()
        elif how == "hidden":
            change_fields(project, {Field.objects.get(name="title"): {"shown": False}})
        else:
            add_version(later, title="secret", body="text", price=3)

    add_version(later, title="secret", body="text")
    return apply


def votes(project):
    return load_labels(load_index(project)).votes.value.tolist()


def send(judge, assignment, choice):
    return judge.post({"assignment": assignment["id"], "key": str(uuid.uuid4()), "choice": choice}).json()


@pytest.mark.parametrize("how", ["replaced", "withdrawn", "hidden"])
@pytest.mark.parametrize("expired", [False, True])
@pytest.mark.parametrize("reloads", [False, True])
def test_old_content_is_not_shown_again_and_answers_to_it_do_not_count(
    project, people, change, how, expired, reloads
):
    judge = people[0]
    [old] = judge.take()
    assert "secret" in str(old)
    if expired:
        judge.walk_away()
        people[1].ask(0)
    change(how)
    if reloads:
        assert judge.ask(0, have=[old["id"]])["lapsed"] == [old["id"]]
    assert send(judge, old, "left")["outdated"] == [old["id"]]
    assert (votes(project), Judgment.objects.count()) == ([], 1)

    [new] = judge.take()
    assert "secret" not in str(new)
    judge.answer(new, "tie")
    judge.answer(old, "right")
    assert votes(project) == [0.5]


def test_a_change_that_nobody_can_see_costs_no_answer(project, judge, change):
    [assignment] = judge.take()
    change("unseen")
    assert send(judge, assignment, "tie")["outdated"] == []
    assert votes(project) == [0.5]


def test_neither_undo_nor_the_recent_answers_bring_old_content_back(project, judge, change):
    [old] = judge.take()
    judge.answer(old, "tie")
    change("replaced")
    assert judge.client.get(f"{API}judgments/mine/").json()["results"] == []
    assert votes(project) == [0.5]
    judge.answer(old, "undo")
    [new] = judge.take()
    assert "secret" not in str(new) and votes(project) == []


@pytest.mark.parametrize("changed", [0, 1])
@pytest.mark.parametrize(("choice", "grades_left"), [("neither", [1, 1]), ("undo", [])])
def test_an_old_screen_stays_outdated_when_one_of_its_two_grades_is_asked_again(
    project, judge, configure, changed, choice, grades_left
):
    configure(asking="grade")
    candidates = add_query(project, "q", 2)
    [old] = judge.finish()
    judge_again(project, [candidates[changed].pk])
    judge.take()
    judge.answer(old, choice)
    assert votes(project) == grades_left
    judge.finish()
    assert votes(project) == [1, 1]
