from itertools import combinations

import numpy as np
import pytest

from annotations.models import Judgment, Query, Ruling
from evaluation.held_out.reports import comparison_of, held_out_report, report_text
from evaluation.held_out.scoreboard import load_scoreboard
from projects.configuration import change_settings
from projects.errors import Refusal
from tests.building import add_judgment, add_query, annotator_named


def test_the_report_has_the_fixed_keys_and_a_verdict(graded):
    report = held_out_report(graded)
    assert (report["name"], report["k"], report["queries"], report["source"]) == ("Model 1", 10, 20, "grades")
    assert report["ndcg_ci"][0] < report["ndcg"] < report["ndcg_ci"][1]
    assert np.mean([query["ndcg"] for query in report["per_query"]]) == pytest.approx(report["ndcg"])
    assert {(one["name"], one["outcome"]) for one in report["baselines"]} == {
        ("Production", "better"),
        ("Chance", "better"),
    }
    assert "Model 1 is better than" in report_text(report)
    assert report["measures"]["log_loss"]["mean"] < 0.693
    assert held_out_report(graded, "Production")["measures"]["log_loss"]["mean"] is None


def test_an_empty_project_has_an_empty_report(project):
    report = held_out_report(project)
    assert (report["ndcg"], report["queries"], report["per_query"]) == (None, 0, [])
    assert "no ranking" in report_text(report)
    with pytest.raises(Refusal, match="no ranking “x”"):
        held_out_report(project, "x")


def test_queries_are_left_out_and_counted(project, add_ranking):
    add_query(project, "a", 3, split="test", grades=[3, 2, 0])
    add_query(project, "b", 2, split="test", grades=[0, 0])
    add_query(project, "c", 2, split="test", grades=[1, 1])
    add_query(project, "d", 2, split="test")
    add_query(project, "e", 2, split="test", grades=[1, 0], twin_key="f")
    add_query(project, "f", 2, grades=[1, 0])
    add_ranking("Run", [0.3, 0.9, np.nan] + [0] * 10)
    report = held_out_report(project, k=3)
    assert report["per_query"] == [{"query_id": "a", "ndcg": pytest.approx(0.833991, abs=1e-6)}]
    assert report["chance"] == pytest.approx(0.798748, abs=1e-6)
    assert report["counts"]["left_out"] == {
        "unjudged": 1,
        "no_order": 1,
        "nothing_relevant": 1,
        "twin": 1,
        "learned": 0,
        "failed": 0,
    }
    assert (report["omitted_share"], report["baselines"][0]["outcome"]) == (pytest.approx(1 / 3), "withheld")


def test_preferences_alone_give_a_report_and_the_source_of_more_queries_is_the_default(project, add_ranking):
    for name in "ab":
        first, second, third = add_query(project, name, 3, split="test")
        add_judgment(project, first, second, 1, "one")
        add_judgment(project, second, first, 0, "two")
        add_judgment(project, third, second, 0, "one")
    add_judgment(project, first, None, 0)
    add_judgment(project, second, None, 2)
    add_ranking("Run", [3, 2, 1] * 2)
    report = held_out_report(project)
    assert (report["metric"], report["queries"], report["ndcg"]) == (
        "Preference NDCG@10",
        2,
        pytest.approx(1),
    )
    assert report["measures"]["pairwise_accuracy"]["mean"] == report["annotator_agreement"]["mean"] == 1
    assert held_out_report(project, source="grades")["ndcg"] == pytest.approx(1 / np.log2(3))


def test_a_models_labels_do_not_count_and_a_ruling_does(project, add_ranking):
    first, second = add_query(project, "a", 2, split="test")
    add_ranking("Run", [1, 0])
    annotator_named(project, "llm", is_model=True)
    add_judgment(project, first, second, 1, "llm")
    assert held_out_report(project)["queries"] == 0
    add_judgment(project, first, second, 1, "one")
    assert held_out_report(project)["ndcg"] == pytest.approx(1)
    Ruling.objects.create(project=project, query=first.query, left=first, right=second, value=0)
    project.note_change()
    assert held_out_report(project)["ndcg"] == pytest.approx(1 / np.log2(3))


def test_the_verdict_is_about_the_current_ranking_whatever_is_stronger(graded, add_ranking):
    grades = Judgment.objects.order_by("pk").values_list("value", flat=True)
    add_ranking("Oracle", grades)
    report = held_out_report(graded)
    assert [(one["name"], one["current"]) for one in report["baselines"]][:2] == [
        ("Production", True),
        ("Oracle", False),
    ]
    assert report["verdict"].startswith("Model 1 is better than Production")
    add_ranking("Model 2", grades, "model")
    project = change_settings(graded, {"current_ranking": "Model 1"})
    assert held_out_report(project)["verdict"].startswith("Model 2 is better than Model 1")
    assert load_scoreboard(project).against.name == "Model 1"


def test_one_hit_among_useless_candidates_is_an_ordinary_query(project, add_ranking):
    for number in range(12):
        for left, right in combinations(candidates := add_query(project, f"q{number}", 10, split="test"), 2):
            hit = left == candidates[0]
            add_judgment(project, left, right, 1 if hit else 0.5, neither=not hit)
    add_ranking("Run", np.tile(-np.arange(10), 12))
    report = held_out_report(project)
    assert (report["queries"], report["ndcg"]) == (12, pytest.approx(1))


def test_a_baseline_ranks_last_what_lacks_its_feature(project, add_ranking):
    add_query(project, "a", 2, split="test", grades=[0, 1])
    add_ranking("Best single feature", [1, np.nan], "baseline")
    assert held_out_report(project)["ndcg"] == pytest.approx(1 / np.log2(3))


def test_thin_judging_withholds_the_verdict(project, add_ranking):
    for number in range(12):
        best, worst, *_ = add_query(project, f"q{number}", 10, split="test")
        add_judgment(project, best, worst, 1)
    add_ranking("Run", np.tile(-np.arange(10), 12))
    (chance,) = held_out_report(project)["baselines"]
    assert (chance["outcome"], chance["thin"], chance["wins"]) == ("withheld", True, 12)
    assert "20%" in chance["verdict"]
    assert "On average 2.0 of a query's 10.0 candidates are judged" in report_text(held_out_report(project))


def test_an_unclear_comparison_says_so(graded, add_ranking):
    grades = Judgment.objects.order_by("pk").values_list("value", flat=True)
    add_ranking("Model 2", np.array(grades) + np.random.default_rng(5).normal(0, 0.5, len(grades)), "model")
    comparison = comparison_of(load_scoreboard(graded, "Model 2", "Model 1"))
    assert comparison["outcome"] == "unclear"
    assert comparison["verdict"] == "No clear difference between Model 2 and Model 1 on 20 queries."
    assert comparison["wins"] + comparison["ties"] + comparison["losses"] == 20
    assert comparison_of(load_scoreboard(graded, "Production", "Model 1"))["outcome"] == "worse"


def test_slices_follow_tags_and_are_corrected_for_their_number(graded):
    Query.objects.update(tags=["all"])
    Query.objects.filter(query_id__lt="q010").update(tags=["all", "early"])
    comparison = comparison_of(load_scoreboard(graded, against="Production"))
    whole, early = comparison["slices"]
    assert (whole["queries"], early["queries"], early["outcome"]) == (20, 4, "withheld")
    assert whole["p_value"] == pytest.approx(2 * comparison["p_value"])
