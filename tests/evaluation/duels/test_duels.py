import pytest
from django.utils import timezone

from annotations.data.rankings import publish_ranking
from annotations.models import Annotator, Candidate, Judgment, Lane, Question, Ranking, Ruling
from annotations.review.exclusion import set_standing
from annotations.shaping import fingerprints_of, record_shaping
from evaluation.duels import starting
from evaluation.duels.drawing import DrawnPairs
from evaluation.duels.jobs import follow_duels
from evaluation.held_out.reports import held_out_report
from evaluation.models import Duel
from tests.building import add_judgment, source_of
from tests.evaluation.duels.arena import API, add_queries, add_run, answer, fight, relevance, truthful


def waiting():
    return Question.objects.filter(lane=Lane.DUEL, taken=0).count()


def read(api, duel):
    return api.get(f"{API}duels/{duel['id']}/").json()


def grade_all(project, candidates, shift=0, **fields):
    for one in candidates:
        add_judgment(project, one, None, relevance(one.doc_id) + shift, source=source_of(project), **fields)


@pytest.mark.parametrize("asking", ["better", "how_much", "grade"])
def test_the_better_run_wins_and_the_queue_goes_back_to_other_work(
    runs, start, api, judge, configure, asking
):
    configure(asking=asking)
    duel = fight(api, judge, start())
    assert (duel["outcome"], duel["against"], duel["reused"]) == ("better", "old", 0)
    assert 0 < duel["lead_ci"][0] < duel["lead"] <= duel["lead_ci"][1]
    assert set(Judgment.objects.values_list("reason", flat=True)) == {Judgment.Reason.DUEL}
    assert duel["queries"] >= 30
    assert duel["judgments"] <= Judgment.objects.count() <= 200
    assert waiting() == 0
    answer(judge, 5)
    assert Judgment.objects.exclude(reason=Judgment.Reason.DUEL).exists()
    assert read(api, duel) == duel


def test_asked_the_other_way_round_it_reuses_every_answer(runs, start, api, judge):
    won = fight(api, judge, start())
    lost = start("old", against="new")
    assert (lost["outcome"], lost["reused"]) == ("worse", lost["judgments"])
    assert lost["lead"] == pytest.approx(-won["lead"], abs=0.05)
    assert waiting() == 0


def test_an_annotator_is_told_nothing_and_sees_each_ranking_on_both_sides(runs, start, judge):
    ordinary = answer(judge, 10)[0]
    duel = Duel.objects.get(pk=start()["id"])
    shown = answer(judge, 20) + answer(judge, 20)
    assert all(one.keys() == ordinary.keys() and one["left"].keys() == {"fields", "doc_id"} for one in shown)
    favoured = DrawnPairs.of(duel).candidates[:, 0].tolist()
    latest = Judgment.objects.order_by("-pk").values_list("left", flat=True)[:40]
    assert 5 < sum(left in favoured for left in latest) < 35
    assert judge.get(f"{API}duels/{duel.pk}/").status_code == 403


def test_pairs_that_were_waiting_for_other_reasons_take_their_turn_in_the_duel(runs, start, api, judge):
    answer(judge, 10)
    duel = start()
    assert Question.objects.filter(lane=Lane.DUEL, reason=Judgment.Reason.PLANNED).exists()
    assert fight(api, judge, duel)["judgments"] <= 85


def test_starting_twice_gives_one_duel_and_other_terms_another(runs, start):
    first = start(depth=3)
    assert start()["id"] == start(depth=3)["id"] == first["id"]
    assert start(depth=10)["id"] != first["id"]


def test_a_stopped_duel_goes_on_from_where_it_was_and_leaves_others_their_pairs(runs, start, api, judge):
    duel = start()
    answer(judge, 15)
    stopped = api.post(f"{API}duels/{duel['id']}/stop/").json()
    assert (stopped["outcome"], stopped["stopped"], stopped["judgments"], waiting()) == (
        "exhausted",
        "asked",
        15,
        0,
    )
    again, other = start(), start(depth=5)
    assert (again["id"], again["outcome"], again["judgments"]) == (duel["id"], "open", 15)
    api.post(f"{API}duels/{duel['id']}/stop/")
    assert fight(api, judge, read(api, other))["outcome"] == "better"


def test_the_worker_draws_a_large_projects_pairs_and_ends_the_duel(runs, start, judge, run_jobs, monkeypatch):
    monkeypatch.setattr(starting, "is_small", lambda project: False)
    assert (start()["outcome"], waiting()) == ("open", 0)
    run_jobs()
    for _ in range(4):
        answer(judge, 20)
    Duel.objects.update(rests_until=timezone.now())
    follow_duels()
    run_jobs()
    assert (Duel.objects.get().outcome, waiting()) == ("better", 0)


def test_only_queries_that_could_not_have_shaped_a_ranking_are_asked(project, runs, start):
    record_shaping(Ranking.objects.get(name="new"), fingerprints_of(project.queries.filter(split="train")))
    assert start()["compared_queries"] == 30
    assert set(Question.objects.values_list("query__split", flat=True)) == {"test"}
    record_shaping(Ranking.objects.get(name="old"), fingerprints_of(project.queries.all()))
    duel = start(depth=5)
    assert duel["outcome"] == "exhausted"
    assert "could have learned from every" in duel["explanation"]


def test_a_name_that_is_a_number_is_not_taken_for_an_id(project, runs, start):
    name = str(Ranking.objects.get(name="new").pk)
    add_run(project, name, noise=1)
    assert start(name)["ranking"] == name


def test_identical_rankings_are_the_same_at_once(project, runs, start):
    add_run(project, "copy", noise=5)
    assert (start("copy")["outcome"], waiting()) == ("same", 0)


def test_rankings_that_people_cannot_tell_apart_are_the_same(runs, start, api, judge):
    duel = fight(api, judge, start(margin=0.1), lambda assignment: {"choice": "tie"})
    assert (duel["outcome"], duel["lead"]) == ("same", 0)


def test_too_few_queries_exhaust_a_duel_and_more_let_a_new_one_reuse_its_answers(project, start, api, judge):
    def add_both_runs():
        add_run(project, "old", noise=5)
        add_run(project, "new", noise=0.3, seed=1)

    add_queries(project, 6, start=100)
    add_both_runs()
    first = fight(api, judge, start())
    assert (first["outcome"], first["stopped"]) == ("exhausted", None)
    assert "need no labels" in first["explanation"]
    add_queries(project, 60, start=200)
    add_both_runs()
    second = fight(api, judge, start())
    assert (second["outcome"], second["id"] > first["id"], second["reused"] > 0) == ("better", True, True)


def test_new_scores_replace_an_open_duel_but_never_change_its_pairs(project, runs, start, api):
    first = start()
    pairs = DrawnPairs.of(Duel.objects.get()).candidates
    add_run(project, "new", noise=1, seed=2)
    assert read(api, first)["outcome"] == "open"
    assert (DrawnPairs.of(Duel.objects.get()).candidates == pairs).all()
    assert start()["id"] != first["id"]
    assert read(api, first)["stopped"] == "replaced"


def test_pairs_that_cannot_be_judged_are_counted_apart_and_hold_nothing_up(runs, start, api, judge):
    def choose(assignment):
        return {"choice": "cant_judge"} if assignment["id"] % 3 == 0 else truthful(assignment)

    duel = fight(api, judge, start(), choose)
    assert duel["outcome"] == "better"
    assert duel["unjudgeable_pairs"] >= 13
    assert sum(duel["pairs"].values()) == Judgment.objects.filter(kind=Judgment.Kind.PREFERENCE).count()


def test_grades_from_a_file_settle_a_duel_with_nobody_asked(project, runs, start):
    grade_all(project, Candidate.objects.all())
    duel = start()
    assert (duel["outcome"], Question.objects.count()) == ("better", 0)
    assert duel["reused"] == duel["judgments"] > 0


def test_a_models_answers_decide_nothing(project, runs, start):
    Annotator.objects.create(project=project, name="robot", is_model=True)
    grade_all(project, Candidate.objects.all(), by="robot")
    assert (start()["outcome"], start()["judgments"]) == ("open", 0)


def test_a_lenient_files_grades_are_never_compared_with_the_teams(
    project, runs, start, api, judge, configure
):
    configure(asking="grade", overlap_rule="fixed", overlap=1)
    grade_all(project, Candidate.objects.filter(doc_id="d000"), shift=3)
    duel = fight(api, judge, start())
    assert (duel["outcome"], duel["reused"]) == ("better", 0)
    assert Judgment.objects.filter(left__doc_id="d000", reason=Judgment.Reason.DUEL).exists()


def test_a_ruled_grade_holds_no_duel_up(project, runs, start, api, judge, configure):
    configure(asking="grade")
    for one in Candidate.objects.filter(doc_id="d000"):
        Ruling.objects.create(project=project, query_id=one.query_id, left=one, value=relevance(one.doc_id))
    assert fight(api, judge, start())["outcome"] == "better"
    assert not Judgment.objects.filter(left__doc_id="d000").exists()


def test_a_change_in_the_way_of_asking_carries_the_duel_along(runs, start, api, judge, configure):
    duel = start()
    answer(judge, 20)
    configure(asking="grade")
    assert fight(api, judge, read(api, duel))["outcome"] == "better"


def test_a_verdict_falls_with_the_answers_that_it_rested_on(project, runs, start, api, judge, run_jobs):
    duel = fight(api, judge, start())
    set_standing(Annotator.objects.get(), excluded=True)
    follow_duels()
    run_jobs()
    listed = api.get(f"{API}duels/").json()["results"][0]
    assert (listed["outcome"], listed["stopped"], listed["judgments"]) == (
        "exhausted",
        "answers_withdrawn",
        0,
    )
    assert fight(api, api, start())["outcome"] == "better"
    assert read(api, duel)["stopped"] is None


@pytest.mark.parametrize("asking", ["better", "grade"])
def test_its_answers_leave_the_ndcg_report_alone(project, runs, start, api, judge, configure, asking):
    configure(asking=asking)
    for candidates in runs[50:62]:
        for left, right in zip(candidates[::2], candidates[2::2], strict=False):
            add_judgment(project, left, right, 0.0)

    def figures():
        report = held_out_report(project, "new")
        return report["ndcg"], report["queries"], report["judged_share"]

    before = figures()
    fight(api, judge, start())
    assert figures() == before


def test_a_pair_that_someone_else_wants_outlives_the_duel(project, runs, start, api):
    duel, question = start(), Question.objects.latest("pk")
    pair = {"query_id": question.query.query_id, "left": question.left.doc_id, "right": question.right.doc_id}
    assert api.post(f"{API}pairs/", {"pairs": [pair]}).status_code < 300
    api.post(f"{API}duels/{duel['id']}/stop/")
    assert Question.objects.get() == question


def test_a_run_that_returns_fewer_results_is_worse_for_it(project, runs, start, api, judge):
    publish_ranking(Ranking.objects.create(project=project, name="empty", kind=Ranking.Kind.IMPORTED))
    duel = fight(api, judge, start("empty", against="new"))
    assert (duel["outcome"], duel["ranking_shorter"], duel["against_shorter"]) == ("worse", 80, 0)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"ranking": "old"}, 400, "cannot duel itself"),
        ({"ranking": "nowhere"}, 404, "no ranking “nowhere”"),
        ({"ranking": "Chance"}, 400, "no top results"),
        ({"ranking": "new", "depth": 0}, 400, "depth"),
        ({"ranking": "new", "margin": "nan"}, 400, "margin"),
        ({}, 400, "ranking"),
    ],
)
def test_what_cannot_be_a_duel_is_refused(runs, api, body, status, words):
    response = api.post(f"{API}duels/", body)
    assert (response.status_code, Duel.objects.count()) == (status, 0)
    assert words in response.text
