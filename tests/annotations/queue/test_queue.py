from collections import Counter
from itertools import combinations, groupby, starmap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotations.models import Annotator, Candidate, Import, Judgment, Query, Question
from annotations.queue.jobs import start_applying_overlaps
from annotations.queue.progress import count_waiting, pending_pairs, queue_progress
from annotations.queue.queueing import ask_one_more, judge_again, queue_pairs
from annotations.queue.spreading import most_pairs, spread_pairs
from projects.jobs import enqueue
from tests.building import add_judgment, add_query, annotator_named

Reason = Judgment.Reason
PAIRS = "/api/v1/projects/shop/pairs/"


def pair_of(assignment):
    return assignment["query"]["id"], *sorted(assignment[side]["doc_id"] for side in ("left", "right"))


def as_pair(a, b):
    return a.query_id, a.pk, b.pk


@given(st.integers(2, 30), st.integers(1, 12))
def test_spread_pairs_stay_connected_and_never_repeat(candidates, batch):
    pairs = []
    while len(pairs) < most_pairs(candidates):
        pairs += spread_pairs(range(candidates), pairs, batch)
    assert len(set(pairs)) == len(pairs)
    reached = set(pairs[0])
    for pair in pairs[: candidates - 1]:
        assert reached & set(pair)
        reached |= set(pair)
    assert len(reached) == candidates


def test_pairs_are_planned_in_batches_and_come_in_streaks(project, judge):
    for number in range(30):
        add_query(project, f"q{number}", 40)
    queries = [one["query"]["id"] for one in judge.finish(50)]
    assert [len(list(run)) for _, run in groupby(queries)] == [10] * 5
    assert Question.objects.count() <= 200


def test_an_empty_project_is_done_until_it_has_data(project, judge):
    assert judge.ask()["outlook"] == "done"
    add_query(project, "q", 2)
    project.note_change()
    assert len(judge.take()) == 1


@pytest.mark.parametrize("asking", ["better", "grade"])
def test_a_fixed_overlap_is_met_by_distinct_people_and_never_exceeded(project, people, configure, asking):
    configure(overlap_rule="fixed", overlap=3, asking=asking)
    add_query(project, "q", 5)
    for person in [*people[::-1], *people]:
        person.finish(2)
    for person in people:
        person.finish()
    answers = [
        (frozenset(pair), by) for by, *pair in Judgment.objects.values_list("annotator", "left", "right")
    ]
    assert len(answers) == len(set(answers))
    assert list(Counter(item for item, _ in answers).values()) == [3] * (5 if asking == "grade" else 10)


def test_by_default_only_a_sample_is_asked_several_times(project, people, configure):
    configure(overlap_share=0.2)
    add_query(project, "q", 30)
    counts = Counter(Counter(pair_of(one) for person in people for one in person.finish()).values())
    assert set(counts) == {1, 3}
    assert 10 < counts[3] < 55


def test_changing_the_overlap_applies_to_what_is_queued(project, people, configure):
    add_query(project, "q", 3)
    assert [len(person.finish()) for person in people[:2]] == [3, 0]
    configure(overlap_rule="fixed", overlap=2)
    assert [len(person.finish()) for person in people[:3]] == [0, 3, 0]


@pytest.mark.parametrize("with_worker", [False, True])
def test_a_request_applies_a_new_overlap_to_one_batch(
    project, people, configure, run_jobs, monkeypatch, with_worker
):
    monkeypatch.setattr("annotations.queue.overlap.QUESTIONS_A_BATCH", 2)
    configure(overlap_rule="fixed", overlap=1)
    add_query(project, "q", 4)
    assert len(people[0].finish()) == 6
    configure(overlap=2)
    people[0].ask(0)
    assert Question.objects.filter(wanted=2).count() <= 4
    if with_worker:
        start_applying_overlaps()
        run_jobs()
        assert Question.objects.filter(wanted=2).count() == 6
    while (lease := people[1].ask(5))["outlook"] != "done":
        for assignment in lease["assignments"]:
            people[1].answer(assignment)
    assert [question.taken for question in Question.objects.all()] == [2] * 6


def test_a_lower_overlap_holds_before_it_has_reached_every_question(project, people, configure, monkeypatch):
    monkeypatch.setattr("annotations.queue.overlap.QUESTIONS_A_BATCH", 1)
    configure(overlap_rule="fixed", overlap=3)
    add_query(project, "q", 4)
    people[0].finish()
    configure(overlap=1)
    assert people[1].take(5) == []


def test_another_opinion_is_asked_only_where_answers_disagree(project, people, configure):
    configure(overlap_rule="disputed", overlap=5)
    add_query(project, "agreed", 2)
    add_query(project, "split", 2)
    for person, favourite in zip(people, ["d000", "d001"], strict=False):
        for assignment in person.take(5):
            person.prefer(assignment, favourite if assignment["query"]["id"] == "split" else "d000")
    [third] = people[2].take(5)
    assert third["query"]["id"] == "split"
    people[2].prefer(third, "d000")
    assert people[3].ask()["outlook"] == "done"
    assert Judgment.objects.get(reason=Reason.DISPUTED).annotator.user == people[2].user


def test_cant_judge_passes_a_pair_on_and_three_retire_it(project, people):
    add_query(project, "q", 2)
    for person in people[:3]:
        person.answer(person.take()[0], "cant_judge")
        assert person.take() == []
    assert people[3].ask()["outlook"] == "done"
    assert queue_progress(project).retired == 1


def test_what_is_held_comes_back_unless_the_client_has_it(project, judge):
    add_query(project, "q", 4)
    first = judge.take(2)
    assert judge.take(2) == first
    more = judge.take(2, have=[one["id"] for one in first])
    assert len({pair_of(one) for one in first + more}) == 4


def test_an_expired_lease_frees_its_pairs_and_a_late_answer_is_kept(project, people):
    add_query(project, "q", 2)
    [late] = people[0].take()
    assert people[1].ask()["outlook"] == "with_others"
    people[0].walk_away()
    [taken_over] = people[1].take()
    assert people[0].ask(have=[late["id"]])["lapsed"] == [late["id"]]
    people[0].answer(late)
    people[1].answer(taken_over)
    assert Judgment.objects.count() == 2
    assert people[2].ask()["outlook"] == "done"


def test_working_renews_the_lease(project, people):
    add_query(project, "q", 3)
    held = people[0].take(3)
    people[0].walk_away()
    people[0].answer(held[0])
    assert people[1].take() == []


def test_someone_who_returns_keeps_what_nobody_took(project, people):
    add_query(project, "q", 3)
    held = [one["id"] for one in people[0].take(3)]
    people[0].walk_away()
    people[1].take()
    lease = people[0].ask(5, have=held)
    assert (len(lease["lapsed"]), lease["assignments"]) == (1, [])
    assert people[2].take() == []


@pytest.mark.parametrize("asking", ["better", "grade"])
def test_a_late_answer_cancels_the_same_pair_handed_out_again(project, people, configure, asking):
    configure(asking=asking)
    add_query(project, "q", 2)
    [late] = people[0].take()
    people[0].walk_away()
    people[1].ask(0)
    assert people[0].take() != [late]
    people[0].answer(late, "neither")
    assert people[0].take() == people[1].take() == []


def test_changing_the_way_of_asking_takes_effect_at_once(project, judge, configure):
    add_query(project, "q", 4)
    old = judge.take(2)
    configure(asking="grade")
    assert {one["asking"] for one in judge.take(5)} == {"grade"}
    judge.answer(old[0], "left")


def test_held_out_queries_get_their_share(project, judge):
    for number in range(16):
        add_query(project, f"q{number}", 30, split="test" if number < 8 else "train")
    judge.finish(160)
    held_out = Judgment.objects.filter(query__split="test")
    assert 30 <= held_out.count() <= 50
    assert set(held_out.values_list("reason", flat=True)) == {Reason.HELD_OUT}


def test_withdrawn_and_retired_candidates_are_not_asked_until_they_are_back(project, judge):
    a, b, c = add_query(project, "q", 3)
    judge.take()
    Candidate.objects.filter(pk=a.pk).update(retired=True)
    Import.objects.update(status="withdrawn")
    project.note_change()
    assert judge.take(5) == []
    Import.objects.update(status="published")
    project.note_change()
    assert [pair_of(one) for one in judge.take(5)] == [("q", b.doc_id, c.doc_id)]


def test_imported_people_count_toward_a_fixed_overlap_and_models_do_not(project, people, configure):
    configure(overlap_rule="fixed", overlap=3)
    a, b = add_query(project, "q", 2)
    annotator_named(project, "a model", is_model=True)
    annotator_named(project, "annotator0", user=people[0].user)
    for name in ("annotator0", "a model"):
        add_judgment(project, b, a, 1, by=name)
    assert [len(person.finish()) for person in people] == [0, 1, 1, 0, 0]


def test_answers_imported_later_are_counted_too(project, people, configure, run_jobs):
    configure(overlap_rule="fixed", overlap=2)
    a, b = add_query(project, "q", 2)
    people[0].finish()
    add_judgment(project, a, b, 1, by="someone", source=Import.objects.get())
    enqueue(project, "count_imported")
    run_jobs()
    assert people[1].take() == []


def test_a_model_at_the_api_uses_up_no_overlap(project, people):
    add_query(project, "q", 2)
    people[0].ask(0)
    Annotator.objects.update(is_model=True)
    assert [len(person.finish()) for person in people[:3]] == [1, 1, 0]


def test_engineers_queue_exact_pairs_ahead_of_the_plan(project, people, engineer, api_as):
    add_query(project, "007", 30)
    people[0].finish(10)
    request = {"pairs": [{"query_id": "007", "left": "d029", "right": "d003"}] * 2, "overlap": 3}
    assert api_as(engineer).post(PAIRS, request).json() == {"waiting": 1}
    assert [pair_of(person.take()[0]) for person in people[1:3]] == [("007", "d003", "d029")] * 2
    assert people[0].client.post(PAIRS, request).status_code == 403


@pytest.mark.parametrize(
    "change", [{"query_id": "7"}, {"right": "nothing"}, {"right": "d000"}, {"right": None}]
)
def test_one_bad_pair_queues_none(project, engineer, api_as, change):
    add_query(project, "007", 3)
    good = {"query_id": "007", "left": "d000", "right": "d001"}
    assert api_as(engineer).post(PAIRS, {"pairs": [good, good | change]}).status_code == 400
    assert not Question.objects.exists()


def test_a_manual_project_asks_only_what_was_queued(project, judge, configure):
    configure(planner="manual")
    a, b, _ = add_query(project, "q", 3)
    assert judge.take() == []
    queue_pairs(project, [as_pair(a, b)], Reason.REQUESTED)
    assert len(judge.finish()) == 1


def test_guided_pairs_go_first(project, judge):
    add_query(project, "plain", 5)
    a, b, c = add_query(project, "wanted", 3)
    judge.finish(10)
    assert queue_pairs(project, [as_pair(c, a), as_pair(b, c)], Reason.GUIDED) == 2
    assert pair_of(judge.take()[0]) == ("wanted", "d000", "d002")
    assert count_waiting(project, Reason.GUIDED) == 1
    assert set(pending_pairs(project)) == {as_pair(a, c), as_pair(b, c)}


def test_a_planner_can_ask_one_more_person(project, people):
    a, b = add_query(project, "q", 2)
    people[0].finish()
    ask_one_more(project, [as_pair(a, b)])
    assert [len(person.finish()) for person in people[:3]] == [0, 1, 0]


def test_changed_documents_are_judged_again(project, judge):
    a, _, _ = add_query(project, "q", 3)
    judge.finish()
    assert judge_again(project, [a.pk]) == 2
    assert {pair_of(one)[1] for one in judge.finish()} == {a.doc_id}
    assert Judgment.objects.filter(reason=Reason.CHANGED).count() == 2


def test_an_undone_imported_answer_uses_up_no_overlap(project, people, configure):
    configure(overlap_rule="fixed", overlap=1)
    a, b = add_query(project, "q", 2)
    add_judgment(project, a, b, 1, by="someone")
    add_judgment(project, b, a, None, by="someone", kind=Judgment.Kind.UNDO)
    assert len(people[0].finish()) == 1


def test_a_long_stretch_that_cannot_be_asked_is_passed_in_few_statements(
    project, judge, configure, django_assert_max_num_queries
):
    configure(planner="manual")
    hidden, (a, b) = add_query(project, "hidden", 40), add_query(project, "wanted", 2)
    queue_pairs(project, [*starmap(as_pair, combinations(hidden, 2)), as_pair(a, b)], Reason.REQUESTED)
    judge.ask(0)
    Query.objects.filter(query_id="hidden").update(retired=True)
    with django_assert_max_num_queries(18):
        assert [one["query"]["id"] for one in judge.take()] == ["wanted"]


@pytest.mark.parametrize("asking", ["better", "grade"])
@pytest.mark.parametrize("taken_meanwhile", [False, True])
def test_undoing_cant_judge_gets_the_pair_back_only_if_nobody_took_it(
    project, people, configure, asking, taken_meanwhile
):
    configure(asking=asking)
    add_query(project, "q", 2)
    [assignment] = people[0].take()
    people[0].answer(assignment, "cant_judge")
    if taken_meanwhile:
        people[1].take()
    people[0].answer(assignment, "undo")
    assert [len(person.finish()) for person in people[:3]] == ([0, 1, 0] if taken_meanwhile else [1, 0, 0])


def test_an_answer_in_place_of_cant_judge_spares_whoever_holds_the_pair(project, people):
    add_query(project, "q", 2)
    [assignment] = people[0].take()
    people[0].answer(assignment, "cant_judge")
    [passed_on] = people[1].take()
    people[0].answer(assignment, "left")
    lease = people[1].ask(have=[passed_on["id"]])
    assert (lease["lapsed"], lease["outlook"]) == ([passed_on["id"]], "done")
