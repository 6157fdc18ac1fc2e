from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from annotations.models import Field, Judgment
from projects.jobs.runner import run_job
from tests.building import add_graded_queries, add_judgment, annotator_named
from training.models import Challenge, Run
from training.runs.promotion import decline, promote, roll_back
from training.runs.retraining import start_due_runs
from training.runs.starting import start_run
from training.runs.versions import find_model, promoted_model


@pytest.fixture
def queries(project):
    """Every third is held out, from the first."""
    return add_graded_queries(project, queries=60)


def add_votes(project, candidates, count):
    for _ in range(count):
        add_judgment(project, candidates[0], candidates[1], 1.0)


def runs_after_a_check():
    start_due_runs()
    return Run.objects.count()


def test_new_training_judgments_start_one_run_like_the_promoted_one(
    project, queries, configure, train, run_jobs
):
    train(kind="hinge")
    configure(retrain_after_judgments=5)
    add_votes(project, queries[0], 9)
    add_votes(project, queries[1], 4)
    assert runs_after_a_check() == 1
    add_votes(project, queries[1], 1)
    assert runs_after_a_check() == 2
    run = Run.objects.latest("pk")
    assert (run.trigger, run.options["kind"]) == ("After 5 new judgments", "hinge")

    add_votes(project, queries[1], 20)
    assert runs_after_a_check() == 2
    run_jobs()
    assert runs_after_a_check() == 3
    run_jobs()
    assert runs_after_a_check() == 3


def test_answers_that_would_not_train_start_no_run(project, queries, configure, train):
    train()
    configure(retrain_after_judgments=2)
    annotator_named(project, "careless", excluded=True)
    for fields in {"by": "careless"}, {"reason": Judgment.Reason.GOLD}, {"reason": Judgment.Reason.OUTDATED}:
        for other in queries[1][1:4]:
            add_judgment(project, queries[1][0], other, 1.0, **fields)
    assert runs_after_a_check() == 1
    add_votes(project, queries[1], 2)
    assert runs_after_a_check() == 2


def test_a_model_that_was_declined_at_once_is_not_promoted(project, queries, configure, train, run_jobs):
    first = train()
    configure(auto_promote=True)
    run = start_run(project, {"kind": "ranknet"})
    while job := run.job.chain().filter(status="queued").first():
        run_job(job.pk)
    decline(find_model(project, 2))
    run_jobs()
    assert promoted_model(project) == first


def test_a_run_that_fails_is_not_repeated_until_there_is_more(project, queries, configure, run_jobs):
    Judgment.objects.update(value=1)
    configure(retrain_after_judgments=5)
    assert runs_after_a_check() == 1
    run_jobs()
    assert Run.objects.get().outcome == "failed"
    assert runs_after_a_check() == 1


@pytest.mark.parametrize("change", ["judgment", "exclusion"])
def test_a_schedule_retrains_only_when_something_has_changed(project, queries, configure, train, change):
    train()
    configure(retrain_every_hours=2)
    Judgment.objects.update(created_at=timezone.now() - timedelta(hours=4))
    Run.objects.update(created_at=timezone.now() - timedelta(hours=3))
    assert runs_after_a_check() == 1
    add_votes(project, queries[1], 1) if change == "judgment" else project.note_change()
    configure(retrain_every_hours=4)
    assert runs_after_a_check() == 1
    configure(retrain_every_hours=2)
    assert runs_after_a_check() == 2


def test_nothing_is_promoted_unless_the_admin_wishes(project, queries, train):
    first, _ = train(), train()
    assert promoted_model(project) == first


def test_reports_open_on_the_newest_model_and_say_which_one_serves(
    project, queries, train, engineer, pages_as
):
    _, second, client = train(), train(), pages_as(engineer)

    def promoted_instead():
        report = client.get("/api/v1/projects/shop/evaluation/").json()
        for page in "evaluation", "comparison", "held-out-queries":
            says_so = "Model 1 answers ranking requests" in client.get(reverse(page, args=["shop"])).text
            assert says_so == bool(report["promoted_instead"])
        return report["name"], report["promoted_instead"]

    assert promoted_instead() == ("Model 2", "Model 1")
    promote(second)
    assert promoted_instead() == ("Model 2", None)


def test_a_model_as_good_is_promoted_and_a_roll_back_stands(project, queries, configure, train):
    configure(auto_promote=True)
    first, second = train(), train(kind="listnet")
    assert promoted_model(project) == second
    assert "40 training queries" in second.challenge.verdict
    roll_back(project)
    assert promoted_model(project) == first


def test_a_clearly_worse_model_is_refused_whatever_held_out_queries_say(
    project, queries, configure, train, engineer, pages_as
):
    configure(auto_promote=True)
    first = train()
    Field.objects.filter(name__in=["f1", "f2"]).update(feature=False)
    second = train()
    for judgment in Judgment.objects.filter(query__split="test"):
        Judgment.objects.filter(pk=judgment.pk).update(value=2 - judgment.value)
    third = train()
    assert promoted_model(project) == first
    assert second.challenge.verdict.startswith("Clearly worse than model 1")
    assert third.challenge.verdict == second.challenge.verdict
    assert "Not promoted automatically" in pages_as(engineer).get("/p/shop/models/2/").text
    described = pages_as(engineer).get("/api/v1/projects/shop/models/2/").json()
    assert described["promotion_verdict"] == second.challenge.verdict


def test_a_model_that_only_remembers_its_labels_does_not_keep_its_place(project, configure, train):
    add_graded_queries(project, queries=45, features=40)
    Field.objects.filter(name__in=["f1", "f2"]).update(feature=False)
    promote(train(kind="ranknet-trees"))
    configure(auto_promote=True)
    second = train()
    assert promoted_model(project) == second


def test_a_model_for_export_does_not_replace_a_general_one(project, queries, configure, train):
    configure(auto_promote=True)
    first, _ = train(), train(for_export=True)
    assert promoted_model(project) == first
    assert not Challenge.objects.get().promoted
