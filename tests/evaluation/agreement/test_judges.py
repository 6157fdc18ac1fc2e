import json
from itertools import combinations

import pytest
from django.core.management import call_command

from annotations.models import Judgment, Question
from evaluation.agreement.audits import start_audit
from evaluation.agreement.report import agreement_report
from evaluation.held_out.systems import systems_report
from evaluation.models import AuditItem
from tests.building import add_graded_queries, add_judgment, add_query, annotator_named
from tests.training.shop import train

Reason = Judgment.Reason


@pytest.fixture
def lists(project):
    """In each query, the later a candidate the longer its text."""
    annotator_named(project, "llm", is_model=True)
    texts = {f"d{n}": {"text": "word " * (n + 1)} for n in range(4)}
    return [add_query(project, f"q{n}", texts) for n in range(6)]


def row_of(project):
    project.refresh_from_db()
    (row,) = agreement_report(project)["models"]
    return row


def test_both_orders_count_and_show_the_judges_habits(project, lists):
    for a, b, c, _ in lists:
        for left, right, vote in [(a, b, 0), (b, a, 1), (a, c, 1), (c, a, 1)]:
            add_judgment(project, left, right, vote, "llm")
        for name, vote in [("ann", 0), ("bob", 0), ("cyd", 1)]:
            add_judgment(project, a, b, vote, name)
    row = row_of(project)
    assert (row["answers"], row["items"], row["both_orders"], row["order_flips"]) == (24, 6, 12, 0.5)
    assert (row["agreement"], row["people_agreement"]) == pytest.approx((2 / 3, 1 / 3))
    assert (row["longer_wins"], row["people_longer_wins"]) == pytest.approx((0.75, 2 / 3))
    assert agreement_report(project)["preferences"]["judgments"] == 18


def test_a_judge_that_grades_is_compared_with_people_who_vote(project, lists):
    a, b, c, _ = lists[0]
    for candidate, grade in [(a, 2), (b, 0), (c, 2)]:
        add_judgment(project, candidate, None, grade, "llm")
    for left, right, vote in [(b, a, 0), (a, c, 0.5), (b, c, 1)]:
        add_judgment(project, left, right, vote, "ann")
    row = row_of(project)
    assert (row["of"], row["items"], row["agreement"]) == ("preferences", 3, pytest.approx(2 / 3))


def test_an_audit_asks_a_sample_and_the_doubts_and_only_the_sample_measures(project, lists, run_jobs):
    for candidates in lists:
        for left, right in combinations(candidates, 2):
            add_judgment(project, left, right, 1, "llm")
            add_judgment(project, right, left, 1, "llm")
    for _ in range(2):
        start_audit(project, "llm", 10)
        run_jobs()
    asked = {
        reason: list(Question.objects.filter(reason=reason)) for reason in (Reason.AUDIT, Reason.DOUBTED)
    }
    assert [len(questions) for questions in asked.values()] == [10, 5]
    for reason, questions in asked.items():
        for question in questions:
            add_judgment(project, question.left, question.right, 1, "ann", reason=reason)
    assert (row_of(project)["items"], row_of(project)["audit_sample"]) == (10, 10)

    # Once the sample takes in the doubtful pairs, leaving them out would flatter the judge.
    start_audit(project, "llm", 100)
    run_jobs()
    assert (row_of(project)["items"], AuditItem.objects.count()) == (15, 36)


@pytest.mark.parametrize(("asking", "grading"), [("better", False), ("grade", True)])
def test_grades_are_audited_in_the_way_that_the_project_asks(project, lists, configure, asking, grading):
    configure(asking=asking)
    for candidates in lists:
        for candidate in candidates[:3]:
            add_judgment(project, candidate, None, 1, "llm")
    call_command("audit", "shop", "llm", sample=8)
    assert list(Question.objects.values_list("grading", flat=True)) == [grading] * 8
    assert not Question.objects.filter(right__doc_id="d3").exists()


def test_the_page_the_api_and_the_command_show_a_judge(project, lists, engineer, pages_as, api_as, capsys):
    add_judgment(project, *lists[0][:2], 1, "llm")
    api, url = api_as(engineer), "/api/v1/projects/shop/agreement/"
    assert api.post(url + "audits/", {"judge": "llm"}, format="json").status_code == 202
    assert "This project has: llm" in api.post(url + "audits/", {"judge": "x"}, format="json").text
    page = pages_as(engineer).post("/p/shop/agreement/audit/", {"judge": "llm", "sample": 50}, follow=True)
    assert "Not checked yet" in page.text
    assert project.jobs.filter(kind="audit_judge").count() == 1
    call_command("agreement", "shop", json=True)
    assert json.loads(capsys.readouterr().out)["models"] == api.get(url).json()["models"]
    call_command("agreement", "shop")
    assert "Model judge llm: 1 answers" in capsys.readouterr().out


def test_a_system_that_wins_by_length_alone_is_even_at_equal_length(project):
    for number, (own, other) in enumerate([(40, 10)] * 9 + [(10, 40)] * 3):
        a, b = add_query(project, f"q{number}", {"a": {"text": "x " * own}, "b": {"text": "x " * other}})
        for candidate, system in [(a, "wordy"), (b, "brief")]:
            candidate.system = system
            candidate.save()
        add_judgment(project, a, b, 0.75 if own > other else 0.25)
    report = systems_report(project)
    wordy = report["systems"][0]
    assert (report["longer_wins"]["mean"], wordy["system"], wordy["win_rate"]) == (1, "wordy", 0.625)
    assert wordy["at_equal_length"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.slow
def test_it_says_how_much_a_judge_counts_in_the_newest_model(project):
    judge = annotator_named(project, "llm", is_model=True)
    add_graded_queries(project, queries=9)
    Judgment.objects.update(annotator=judge)
    assert row_of(project)["share"] is None
    train(project)
    assert row_of(project)["share"] == 1
