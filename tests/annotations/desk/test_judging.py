import uuid
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotations.data.documents import current_documents
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Assignment, Document, Field, Import, Judgment
from projects.models import Membership, Project
from tests.annotations.conftest import API
from tests.building import add_query, source_of


def votes(project):
    return load_labels(load_index(project)).votes


def body(assignment, choice="left", **more):
    return {"assignment": assignment["id"], "key": str(uuid.uuid4()), "choice": choice, **more}


def test_an_answer_records_what_was_shown_and_why(project, judge):
    add_query(project, "q", {"a": {"title": "Oak"}, "b": {"title": "Pine"}}, text="desk")
    [assignment] = judge.take(5)
    judge.answer(assignment, "left", comment="Clear", active_ms=1500)

    judgment = Judgment.objects.get()
    assert judgment.left_document.content == assignment["left"]["fields"]
    assert judgment.right_document.content == assignment["right"]["fields"]
    assert (judgment.value, judgment.steps, judgment.comment, judgment.active_ms) == (1, 3, "Clear", 1500)
    assert (judgment.reason, judgment.instructions_version) == (Judgment.Reason.PLANNED, 1)
    assert judgment.annotator.user == judge.user


def test_only_shown_fields_reach_an_annotator(project, judge):
    documents = {f"gpt-{n}": {"title": "Oak", "margin": 0.4, "notes": "secret"} for n in range(2)}
    add_query(project, "q", documents, text="desk", split="test")
    Field.objects.filter(name="notes").update(shown=False)
    for html in (False, True):
        seen = str(judge.ask(html=html))
        assert "Oak" in seen
        assert not any(word in seen for word in ("secret", "margin", "gpt", "test", "held_out", "reason"))


def test_sides_are_shuffled(project, judge):
    add_query(project, "q", 20)
    lower_on_left = [one["left"]["doc_id"] < one["right"]["doc_id"] for one in judge.take(60)]
    assert 10 < sum(lower_on_left) < 50


def test_the_current_version_of_a_document_is_shown(project, judge):
    a, b = add_query(project, "q", {"a": {"title": "own"}, "b": None})
    staging = Import.objects.create(project=project)
    for source, doc_id, title in [(source_of(project), "a", "shared"), (source_of(project), "b", "old")]:
        Document.objects.create(project=project, source=source, doc_id=doc_id, content={"title": title})
    Document.objects.create(project=project, source=source_of(project), doc_id="b", content={"title": "new"})
    Document.objects.create(project=project, source=staging, doc_id="b", content={"title": "unpublished"})

    [assignment] = judge.take()
    expected = current_documents(project, [(a.query_id, "a"), (b.query_id, "b")])
    shown = {assignment[side]["fields"]["title"] for side in ("left", "right")}
    assert shown == {version.content["title"] for version in expected} == {"own", "new"}


@pytest.mark.parametrize(
    ("choice", "kind", "value", "neither"),
    [
        ("left", "preference", 1, False),
        ("left_slightly", "preference", 0.75, False),
        ("tie", "preference", 0.5, False),
        ("right_slightly", "preference", 0.25, False),
        ("right", "preference", 0, False),
        ("neither", "preference", 0.5, True),
        ("cant_judge", "cannot_judge", None, False),
    ],
)
def test_each_choice_on_five_steps(project, judge, configure, choice, kind, value, neither):
    configure(asking="how_much")
    add_query(project, "q", 2)
    judge.answer(judge.take()[0], choice)
    judgment = Judgment.objects.get()
    assert (judgment.get_kind_display(), judgment.value, judgment.neither) == (kind, value, neither)
    assert judge.client.get("/api/v1/projects/shop/judgments/mine/").json()["results"][0]["choice"] == choice


def test_sending_again_changes_nothing(project, judge):
    add_query(project, "q", 3)
    first, second = map(body, judge.take(2))
    assert judge.post(first).status_code == 201
    assert judge.post(first).status_code == 200
    receipts = judge.post([first, second, second]).json()["judgments"]
    assert [receipt["duplicate"] for receipt in receipts] == [True, False, True]
    assert judge.post({**first, "choice": "right"}).status_code == 409
    assert Judgment.objects.count() == 2


def test_a_late_retry_cannot_undo_a_correction(project, judge):
    add_query(project, "q", 2)
    [assignment], now = judge.take(), timezone.now()
    judge.answer(assignment, "right", given_at=now)
    judge.answer(assignment, "cant_judge", given_at=now - timedelta(seconds=5))
    assert Judgment.objects.count() == 2
    assert votes(project).value.tolist() == [0]
    assert Assignment.objects.get().state == Assignment.State.ANSWERED


def test_a_clock_that_runs_ahead_does_not_block_corrections(project, judge):
    add_query(project, "q", 2)
    [assignment] = judge.take()
    judge.answer(assignment, "left", given_at=timezone.now() + timedelta(days=1))
    judge.answer(assignment, "right")
    assert votes(project).value.tolist() == [0]


@pytest.mark.parametrize("clock_error", [-300, 0, 300, 46 * 365 * 86400])
@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_the_last_answer_by_the_clients_own_clock_counts_in_any_order_of_arrival(
    project, judge, clock_error, together, order
):
    add_query(project, "q", 2)
    [assignment] = judge.take()
    start = timezone.now() + timedelta(seconds=clock_error - 30)
    answers = [
        body(assignment, choice, given_at=start + timedelta(seconds=10 * number))
        for number, choice in enumerate(["left", "undo", "right"])
    ]
    arriving = [answers[number] for number in order]
    for request in [arriving] if together else arriving:
        assert judge.post(request).status_code == 201
    assert votes(project).value.tolist() == [0]
    assert Assignment.objects.get().state == Assignment.State.ANSWERED
    assert not Judgment.objects.filter(given_at__gt=timezone.now()).exists()


@pytest.mark.parametrize("ahead", [300, 7200, 46 * 365 * 86400])
def test_a_correction_counts_after_the_clock_is_set_right(project, judge, ahead):
    add_query(project, "q", 2)
    [assignment] = judge.take()
    judge.answer(assignment, "left", given_at=timezone.now() + timedelta(seconds=ahead))
    judge.answer(assignment, "right", given_at=timezone.now())
    assert votes(project).value.tolist() == [0]


def test_an_answer_to_an_expired_assignment_does_not_replace_one_to_its_successor(project, people):
    add_query(project, "q", 2)
    [expired] = people[0].take()
    people[0].walk_away()
    people[1].ask(0)
    people[0].answer(people[0].take()[0], "tie")
    people[0].answer(expired, "left", given_at=timezone.now() + timedelta(minutes=5))
    assert votes(project).value.tolist() == [0.5]


@pytest.mark.parametrize("user_is_a_member", [True, False])
def test_a_desk_never_works_under_another_name(project, people, outsider, pages_as, user_is_a_member):
    add_query(project, "q", 2)
    [assignment] = people[0].take()
    browser = pages_as(people[1].user if user_is_a_member else outsider)
    desk = {"headers": {"X-Desk-User": str(people[0].user.pk)}, "content_type": "application/json"}
    for response in (
        browser.post(f"{API}assignments/", {"count": 1}, **desk),
        browser.post(f"{API}judgments/", body(assignment), **desk),
        browser.get(f"{API}judgments/mine/", **desk),
    ):
        assert (response.status_code, response.json()["error"]["code"]) == (403, "other_user")


def test_undo_takes_the_vote_back_and_returns_the_pair(project, people):
    add_query(project, "q", 2)
    [assignment] = people[0].take()
    assert people[0].post([body(assignment), body(assignment, "undo")]).status_code == 201
    assert len(votes(project)) == 0
    assert people[1].take() == []
    assert people[0].take() == [assignment]


@pytest.mark.parametrize(
    "change",
    [
        {"choice": "best"},
        {"choice": "left_slightly"},
        {"choice": None},
        {"grades": {"left": 1}},
        {"key": "7"},
        {"assignment": 10**30},
        {"assignment": 999_999},
        {"comment": "a\0b"},
        {"comment": "x" * 2001},
        {"active_ms": -1},
        {"active_ms": 1e300},
        {"given_at": "0001-01-01T00:00:00+14:00"},
    ],
)
def test_one_bad_answer_refuses_its_whole_batch(project, judge, change):
    add_query(project, "q", 3)
    good, bad = map(body, judge.take(2))
    response = judge.post([good, {**bad, **change}])
    assert response.status_code in (400, 404)
    assert response.json()["error"]["message"]
    assert not Judgment.objects.exists()


@pytest.mark.parametrize("payload", [[], "left", 3, [[]], [None]])
def test_a_body_of_the_wrong_shape_is_refused(judge, payload):
    assert judge.post(payload).status_code == 400
    assert judge.client.post("/api/v1/projects/shop/assignments/", [payload]).status_code == 400


def test_nobody_answers_for_another_or_across_projects(project, people):
    add_query(project, "q", 3)
    other = Project.objects.create(slug="other", name="Other")
    Membership.objects.create(project=other, user=people[0].user, role="annotator")
    answer = body(people[0].take()[0])
    people[1].take()
    assert people[1].post(answer).status_code == people[2].post(answer).status_code == 404
    assert people[0].client.post("/api/v1/projects/other/judgments/", answer).status_code == 404


def test_grading_asks_for_each_candidate_once(project, judge, configure):
    configure(asking="grade")
    add_query(project, "q", 5)
    add_query(project, "alone", 1)
    screens = judge.finish()
    asked = [(one["query"]["id"], one[side]["doc_id"]) for one in screens for side in one["to_grade"]]
    assert len(asked) == len(set(asked)) == len(votes(project).grades) == 6
    assert [one["query"]["id"] for one in screens if one["right"] is None] == ["alone"]


def test_a_grade_belongs_to_its_candidate(project, judge, configure):
    configure(asking="grade")
    add_query(project, "q", 2)
    [screen] = judge.take()
    for grades in ({"left": 4, "right": 0}, {"left": 1}):
        assert (
            judge.post({"assignment": screen["id"], "key": uuid.uuid4(), "grades": grades}).status_code == 400
        )
    judge.answer(screen, grades={"left": 3, "right": 0})
    stored = dict(Judgment.objects.filter(right=None).values_list("left__doc_id", "value"))
    assert stored == {screen["left"]["doc_id"]: 3, screen["right"]["doc_id"]: 0}
    [mine] = judge.client.get("/api/v1/projects/shop/judgments/mine/").json()["results"]
    assert mine["grades"] == {"left": 3, "right": 0}


def test_changed_instructions_are_sent_once_and_recorded(project, judge, configure):
    add_query(project, "q", 2)
    [assignment] = judge.take()
    assert judge.ask(0, instructions_version=1)["instructions"] is None
    configure(instructions="Be *fair*.", instructions_version=2)
    assert "<em>fair</em>" in judge.ask(0, instructions_version=1)["instructions"]["html"]
    judge.answer(assignment)
    assert Judgment.objects.get().instructions_version == 2


def test_the_two_calls_take_a_fixed_number_of_statements(project, judge, django_assert_max_num_queries):
    add_query(project, "q", 20)
    judge.finish(2)
    on_postgresql = connection.vendor == "postgresql"
    with django_assert_max_num_queries(12 if on_postgresql else 14):
        assignments = judge.take(5)
    with django_assert_max_num_queries(6 if on_postgresql else 7):
        judge.answer(assignments[0])


@pytest.mark.parametrize(
    ("given", "left"),
    [
        (["left", "tie", "right"], ["left", "tie", "right"]),
        (["left", "tie", "right", "tie"], ["left", "tie"]),
        (["left", "undo", "right"], ["right"]),
    ],
)
def test_a_recent_answer_names_those_that_it_corrected(project, judge, given, left):
    add_query(project, "q", 3)
    other, assignment = judge.take(2)
    judge.answer(other, "neither")
    for choice in given:
        judge.answer(assignment, choice)
    latest, _ = judge.client.get(f"{API}judgments/mine/").json()["results"]
    assert [answer["choice"] for answer in [*latest["corrected"], latest]] == left
