from importlib import import_module

import pytest
from django.db import connection

from annotations import report_cache
from annotations.counting import Purpose
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Annotator, Judgment, Question, Ruling, Seat
from evaluation.agreement.weights import weighted_answers
from tests.building import add_judgment, add_query

API = "/api/v1/projects/shop/"
REVIEW = "/p/shop/review/"


def labels(project):
    return load_labels(load_index(project))


@pytest.fixture
def candidates(project):
    a, b, c = add_query(project, "q", {name: {"title": f"<b>{name}</b>"} for name in "abc"}, text="desk")
    for left, right, values in [(a, b, [1, 0, 1, 0]), (a, c, [1, 0.5, 1]), (b, c, [1, 1])]:
        for number, value in enumerate(values):
            shown = (right, left, 1 - value) if number % 2 else (left, right, value)
            add_judgment(project, *shown, by=f"annotator{number}", comment="<i>Hard</i>")
    return a, b, c


def test_disputes_are_listed_worst_first(candidates, admin, api_as):
    listed = api_as(admin).get(f"{API}disputes/").json()["results"]
    assert listed == [
        {"query_id": "q", "left": "a", "right": "b", "answers": [[0, 2], [1, 2]]},
        {"query_id": "q", "left": "a", "right": "c", "answers": [[0.5, 1], [1, 2]]},
    ]


def test_a_worker_lists_a_large_projects_disputes(candidates, admin, api_as, pages_as, run_jobs, monkeypatch):
    monkeypatch.setattr(report_cache, "SMALL_JUDGMENTS", 3)
    client = api_as(admin)
    assert "Retry-After" in client.get(f"{API}disputes/")
    assert "data-job" in pages_as(admin).get(REVIEW).text
    run_jobs()
    assert client.get(f"{API}disputes/").json()["count"] == 2
    client.post(f"{API}rulings/", {"query_id": "q", "left": "a", "right": "b", "choice": "tie"})
    assert client.get(f"{API}disputes/").json()["count"] == 1


def test_a_ruling_overrides_the_votes_and_keeps_them(project, candidates, admin, api_as):
    client = api_as(admin)
    ruling = client.post(
        f"{API}rulings/", {"query_id": "q", "left": "b", "right": "a", "choice": "left"}
    ).json()
    assert (ruling["left"], ruling["value"]) == ("a", 0)
    assert (len(labels(project).ruled()), Judgment.objects.count()) == (6, 9)
    assert client.get(f"{API}disputes/").json()["count"] == 1
    assert client.delete(f"{API}rulings/{ruling['id']}/").status_code == 204
    assert len(labels(project).ruled()) == 9


@pytest.mark.parametrize(
    "verdict", [{"right": "b"}, {"right": "b", "grade": 1}, {"grade": 4}, {"choice": "left"}]
)
def test_a_verdict_must_fit_its_question(candidates, admin, api_as, verdict):
    assert api_as(admin).post(f"{API}gold/", {"query_id": "q", "left": "a", **verdict}).status_code == 400


def test_ruling_from_the_page_leads_to_the_next_dispute(candidates, admin, pages_as):
    a, b, c = candidates
    client = pages_as(admin)
    response = client.post(f"{REVIEW}candidates/{b.pk}/{a.pk}/", {"kind": "ruling", "answer": "1"})
    assert response.url == f"{REVIEW}candidates/{a.pk}/{c.pk}/"
    assert Ruling.objects.get().value == 0
    client.post(f"{REVIEW}candidates/{a.pk}/{b.pk}/", {"kind": "ruling", "answer": "remove"})
    assert not Ruling.objects.exists()


def test_every_review_page_keeps_markup_as_text(candidates, admin, pages_as, django_assert_max_num_queries):
    a, b, c = candidates
    client = pages_as(admin)
    client.post(f"{REVIEW}candidates/{a.pk}/", {"kind": "ruling", "answer": "2"})
    client.post(f"{REVIEW}candidates/{a.pk}/{c.pk}/", {"kind": "gold", "answer": "1"})
    for path in ["", "unanimous/", "rulings/", "gold/", "comments/", "find/?query_id=q&left=a&right=b"]:
        with django_assert_max_num_queries(28):
            text = client.get(REVIEW + path, follow=True).text
        assert "&lt;b&gt;" in text
        assert "<b>a" not in text and "<i>" not in text
    assert "no candidate" in client.get(f"{REVIEW}find/?query_id=q&left=z", follow=True).text
    assert client.get(f"{REVIEW}candidates/{b.pk}/{b.pk}/").status_code == 404


def test_gold_is_mixed_in_for_everyone_and_never_trains(project, people, admin, api_as, configure):
    configure(gold_share=0.1)
    for number in range(6):
        add_query(project, f"q{number}", 12)
    known = [{"query_id": f"q{n % 6}", "left": "d000", "right": f"d00{1 + n // 6}"} for n in range(12)]
    for pair in known:
        assert api_as(admin).post(f"{API}gold/", pair | {"choice": "left"}).status_code == 201
    for person in people[:2]:
        assert "gold" not in str(person.finish(60))
        assert (
            4
            <= Judgment.objects.filter(annotator__user=person.user, reason=Judgment.Reason.GOLD).count()
            <= 7
        )
    found = labels(project)
    assert len(found.votes) + len(found.gold_answers) == 120
    assert not set(found.votes.item) & set(found.gold.item)


def test_gold_that_is_removed_is_not_asked(project, people, admin, api_as, configure):
    configure(gold_share=0.5)
    add_query(project, "q", 5)
    client = api_as(admin)
    gold = client.post(
        f"{API}gold/", {"query_id": "q", "left": "d000", "right": "d001", "choice": "tie"}
    ).json()
    people[0].finish(5)
    client.delete(f"{API}gold/{gold['id']}/")
    people[1].finish()
    assert Judgment.objects.filter(reason=Judgment.Reason.GOLD).count() == 1


@pytest.mark.parametrize("answered_before", [0, 1])
def test_a_pair_that_was_gold_still_gets_its_overlap(
    project, people, admin, api_as, configure, answered_before
):
    configure(overlap_rule="fixed", overlap=3, gold_share=0.5)
    add_query(project, "q", 2)
    for person in people[:answered_before]:
        person.finish()
    client, pair = api_as(admin), {"query_id": "q", "left": "d000", "right": "d001", "choice": "left"}
    gold = client.post(f"{API}gold/", pair).json()
    people[1].ask(0)
    Seat.objects.update(gold_owed=1)
    people[1].finish()
    assert len(labels(project).gold_answers) == 1
    client.delete(f"{API}gold/{gold['id']}/")
    for person in people:
        person.finish()
    assert len(labels(project).votes) == 3


def test_earlier_votes_and_rulings_do_not_train_while_their_pair_is_gold(project, admin, api_as):
    a, b = add_query(project, "q", 2)
    add_judgment(project, b, a, 0, by="someone")
    client, pair = api_as(admin), {"query_id": "q", "left": "d000", "right": "d001", "choice": "left"}

    def training():
        return weighted_answers(load_index(project), labels(project))

    gold = client.post(f"{API}gold/", pair).json()
    assert (len(training()), len(labels(project).votes.counting_for(Purpose.RELEVANCE))) == (0, 1)
    client.post(f"{API}rulings/", pair)
    assert len(training()) == 0
    client.delete(f"{API}gold/{gold['id']}/")
    assert len(training()) == 1


def test_excluding_an_annotator_can_be_undone(project, people, admin, api_as, pages_as, run_jobs):
    add_query(project, "q", 3)
    people[0].finish()
    annotator = Annotator.objects.get()
    assert api_as(admin).patch(f"{API}annotators/{annotator.pk}/", {"excluded": True}).json()["excluded"]
    run_jobs()
    assert len(labels(project).votes) == 0
    assert len(people[1].finish(1)) == 1

    pages_as(admin).post(f"{REVIEW}annotators/{annotator.pk}/", {"excluded": "0"})
    run_jobs()
    assert len(labels(project).votes) == 4
    assert people[1].take() == []


def test_removing_a_user_deletes_no_judgment(project, people, add_member, api_as):
    add_query(project, "q", 3)
    people[0].finish()
    people[0].user.delete()
    assert len(labels(project).votes) == 3
    assert people[1].take() == []

    namesake = api_as(add_member("annotator0", "annotator"))
    namesake.post(f"{API}assignments/", {})
    assert namesake.get(f"{API}judgments/mine/").json()["results"] == []


@pytest.mark.parametrize("asking", ["better", "grade"])
@pytest.mark.parametrize("held_already", [False, True])
def test_what_has_a_ruling_is_not_asked_until_the_ruling_is_removed(
    project, people, admin, api_as, configure, asking, held_already
):
    configure(asking=asking, overlap_rule="fixed", overlap=2)
    add_query(project, "q", 2)
    held = [one["id"] for one in people[0].take(int(held_already))]
    about = {"grade": 2} if asking == "grade" else {"right": "d001", "choice": "left"}
    ruling = api_as(admin).post(f"{API}rulings/", {"query_id": "q", "left": "d000", **about}).json()
    assert people[0].ask(0, have=held)["lapsed"] == held

    def everyone_judges():
        for person in people:
            person.finish()
        return sorted(Judgment.objects.values_list("left__doc_id", flat=True))

    assert everyone_judges() == (["d001"] * 2 if asking == "grade" else [])
    api_as(admin).delete(f"{API}rulings/{ruling['id']}/")
    assert len(everyone_judges()) == (4 if asking == "grade" else 2)


def test_what_a_team_of_two_cannot_judge_is_listed_until_it_is_settled(
    project, people, admin, api_as, pages_as
):
    for name in ("first", "second"):
        add_query(project, name, 2)
    for person in people[:2]:
        for assignment in person.take(2):
            person.answer(assignment, "cant_judge")

    def listed():
        rows = pages_as(admin).get(f"{REVIEW}retired/").context["rows"]
        assert api_as(admin).get(f"{API}queue/").json()["unjudgeable"] == len(rows)
        return [row["tally"] for row in rows]

    assert listed() == [[("Can’t judge", 2)]] * 2
    api_as(admin).post(
        f"{API}rulings/", {"query_id": "first", "left": "d000", "right": "d001", "choice": "tie"}
    )
    assert len(listed()) == 1
    people[2].finish()
    assert listed() == []


@pytest.mark.parametrize("asking", ["better", "grade"])
def test_a_comment_is_listed_once_while_it_stands_with_the_sides_that_its_author_saw(
    project, people, admin, pages_as, configure, asking
):
    configure(asking=asking, overlap_rule="fixed", overlap=5)
    a, b = add_query(project, "q", 2)
    seen = {}
    for person in people:
        [screen] = person.take()
        person.answer(screen, "neither", comment="A is spam")
        person.answer(screen, "neither", comment="A is spam")
        seen[person.user.username] = [("A", screen["left"]["doc_id"]), ("B", screen["right"]["doc_id"])]
    people[-1].answer(screen, "undo")

    def named(sides):
        return [(side["letter"], side["candidate"].doc_id) for side in sides]

    client = pages_as(admin)
    rows = client.get(f"{REVIEW}comments/").context["rows"]
    assert [(row["by"], named(row["sides"])) for row in rows] == list(seen.items())[-2::-1]
    for first, second in [(a, b), (b, a)]:
        page = client.get(f"{REVIEW}candidates/{first.pk}/" + ("" if asking == "grade" else f"{second.pk}/"))
        answers = page.context["answers"]
        assert {one["judgment"].annotator.name: named(one["sides"]) for one in answers} == seen
        swapped = sum(sides[0] != ("A", first.doc_id) for sides in seen.values()) if asking == "better" else 0
        assert page.text.count("Saw the sides swapped") == 2 * swapped


@pytest.mark.parametrize("asking", ["better", "grade"])
def test_upgrading_closes_what_had_a_ruling(project, judge, configure, asking):
    configure(asking=asking)
    add_query(project, "q", 3)
    judge.take()
    ruled = Question.objects.first()
    Ruling.objects.create(project=project, query=ruled.query, left=ruled.left, right=ruled.right, value=1)
    [closing] = import_module("annotations.migrations.0016_close_ruled_questions").Migration.operations
    with connection.cursor() as cursor:
        cursor.execute(closing.sql)
    assert list(Question.objects.filter(wanted=0)) == [ruled]
