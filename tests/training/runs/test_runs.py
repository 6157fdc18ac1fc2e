from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from annotations.data.rankings import load_scores, visible_rankings
from annotations.index import load_index
from annotations.models import Field, Gold, Judgment, Query, Ranking
from evaluation.held_out.reports import held_out_report
from projects.errors import Refusal
from projects.jobs.runner import run_job
from projects.models import Job
from rankmath.fitting.trials import Trial
from tests.building import add_graded_queries, add_judgment, add_query, graded_rows
from training.features import compute_features
from training.models import FinishedTrial, Run
from training.runs.pair_sets import load_dataset
from training.runs.starting import cancel_run, start_run, unfinished_run
from training.runs.versions import load_ranker, load_recipe, promoted_model


@pytest.fixture
def train(project, run_jobs):
    def finished_run(**options):
        run = start_run(project, {"kind": "ranknet", **options})
        run_jobs()
        return Run.objects.get(pk=run.pk)

    return finished_run


@pytest.fixture
def candidates(project):
    return add_graded_queries(project, queries=24)


def stored_files(settings):
    return [path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()]


def test_a_run_leaves_a_promoted_model_its_ranking_and_the_baselines(project, candidates, train):
    run = train()
    report = held_out_report(project)
    assert [job.kind for job in run.job.chain()] == ["pair_set", "trial", "trial", "fit", "evaluate"]
    assert (run.state.status, promoted_model(project), unfinished_run(project)) == ("done", run.model, None)
    assert report["name"] == "Model 1"
    assert report["ndcg"] > max(baseline["ndcg"] for baseline in report["baselines"])
    assert {b["name"] for b in report["baselines"]} == {
        "Best single feature",
        "Reciprocal-rank fusion",
        "Chance",
    }
    assert run.model.baselines[1]["legs"].items() >= {("f1", 1), ("f2", -1)}
    assert {row["feature"] for row in run.model.details["importances"][:2]} == {"f1", "f2"}
    assert not FinishedTrial.objects.exists()


@pytest.mark.parametrize("jobs_before", [1, 3])
def test_a_run_whose_trials_change_midway_stops(project, candidates, run_jobs, monkeypatch, jobs_before):
    run = start_run(project, {"kind": "ranknet"})
    for _ in range(jobs_before):
        run_job(run.job.chain().filter(status=Job.Status.QUEUED)[0].pk)
    monkeypatch.setattr("training.runs.jobs.plan_trials", lambda *_: [Trial("ranknet", "query")])
    run_jobs()
    run.refresh_from_db()
    assert run.outcome == "failed" and "Train again" in run.error


@pytest.mark.parametrize("kind", ["ranknet-mlp", "lambdamart", "listnet"])
def test_the_stored_model_gives_the_very_scores_that_evaluation_saw(project, candidates, train, kind):
    version, index = train(kind=kind, scaling="query").model, load_index(project)
    scores = load_ranker(version).predict(compute_features(index, load_recipe(version)), index.offsets)
    assert np.array_equal(scores, load_scores(version.ranking, index))


@pytest.mark.parametrize("kind", ["ranknet", "auto"])
def test_no_held_out_judgment_can_change_the_model(project, candidates, train, kind):
    rng = np.random.default_rng(0)
    for own in candidates:
        for name in ("first", "second", "third"):
            add_judgment(project, own[0], own[1], float(rng.integers(2)), by=name)
    before = train(kind=kind).model
    ndcg_before = held_out_report(project)["ndcg"]

    for own in candidates[::3]:
        assert own[0].query.split == "test"
        for left, right in pairwise(own):
            Gold.objects.create(project=project, query=left.query, left=left, right=right, value=1)
            add_judgment(project, left, right, 0, by="first", reason=Judgment.Reason.GOLD)
            add_judgment(project, left, right, 0, by="second")
            add_judgment(project, left, None, float(rng.integers(3)), by="newcomer")
    Judgment.objects.filter(query__split="test", annotator=None, value=2).delete()
    after = train(kind=kind).model

    assert held_out_report(project)["ndcg"] != ndcg_before
    assert after.file.read() == before.file.read()
    assert after.baselines == before.baselines

    add_judgment(project, candidates[1][2], candidates[1][3], 1)
    assert load_ranker(train(kind=kind).model).to_json() != load_ranker(before).to_json()


def test_a_later_model_waits_for_promotion_and_replaces_the_baselines(project, candidates, train):
    runs = [train(seed=seed) for seed in range(3)]
    assert [run.model.number for run in runs] == [1, 2, 3]
    assert promoted_model(project) == runs[0].model
    assert visible_rankings(project).filter(kind="baseline").count() == 2
    assert Ranking.objects.filter(kind="baseline").count() <= 4


def test_a_pair_set_is_frozen_and_counts_what_it_holds(project, train):
    graded = add_query(project, "graded", 3, features=np.eye(3), grades=[2, 0, 0])
    a, b, c = add_query(project, "voted", 3, features=np.eye(3))
    add_query(project, "unjudged", 3, features=np.eye(3))
    add_query(project, "held out", 3, split="test", features=np.eye(3), grades=[0, 1, 2])
    for value in (1, 1, 0.5, 0):
        add_judgment(project, a, b, value)
    add_judgment(project, b, c, 0.5)
    pair_set = train().pair_set
    add_judgment(project, graded[1], graded[2], 1)

    pairs = load_dataset(pair_set).pairs
    assert (pairs.target.tolist(), pairs.weight.tolist()) == ([1, 1, 0.625, 0.5], [1.5, 1.5, 4, 1])
    expected = {"queries": 2, "answers": 8, "vote_pairs": 2, "grade_pairs": 2, "ties": 1, "soft": 1}
    assert pair_set.summary.items() >= expected.items()
    assert pair_set.summary["target_counts"] == [1, 1, 0, 0, 0, 2]


def test_options_shape_the_pair_set(project, candidates, train):
    with pytest.raises(Refusal, match="no model yet"):
        train(selection="hard")
    everything, equal = train(selection="all"), train(include_equal=True, weighting="equal")
    hard = train(selection="hard", pairs_per_query=2)
    assert (everything.pair_set.summary["ties"], equal.pair_set.summary["pairs"]) == (0, 16 * 28)
    data = load_dataset(hard.pair_set)
    scores = load_ranker(everything.model).predict(data.features, data.offsets)
    assert len(data.pairs) == 32
    assert np.mean(scores[data.pairs.a] < scores[data.pairs.b]) > 0.25


def test_text_and_preferences_are_enough_but_not_for_export(project, train):
    for number in range(6):
        documents = {"hit": {"title": f"oak desk{number}"}, "miss": {"title": "lamp shade"}}
        add_judgment(project, *add_query(project, f"q{number}", documents, text=f"desk{number}"), 1)
    assert train(kind="lambdarank").model.details["tried"][0]["ndcg"] == 1
    assert "imported numeric features" in train(for_export=True).error


def test_a_model_for_export_is_affine_and_leaves_the_baselines_alone(project, candidates, train):
    train()
    baselines = list(visible_rankings(project).filter(kind="baseline"))
    version = train(kind="auto", for_export=True).model
    assert [member.scaling.is_affine for member in load_ranker(version).members] == [True]
    assert list(visible_rankings(project).filter(kind="baseline")) == baselines


@pytest.mark.parametrize(
    ("queries", "message"),
    [
        ([], "no candidates yet"),
        ([{"split": "test"}], "no training query"),
        ([{"grades": None}, {"split": "test"}], "No training query has a judgment"),
        ([{"grades": [1, 1]}] * 2, "only ties and equal"),
        ([{}], "Only one training query"),
        ([{"twin_key": "same"}] * 2, "Only one training query"),
        ([{"features": None}] * 2, "have no features"),
        ([{"features": [[3], [3]]}] * 2, "No feature tells"),
    ],
)
def test_too_little_data_says_what_is_missing(project, train, settings, queries, message):
    for number, own in enumerate(queries):
        add_query(project, f"q{number}", 2, **{"features": [[5], [3]], "grades": [1, 0]} | own)
    run = train()
    assert run.state.status == "failed"
    assert message in run.state.error
    assert stored_files(settings) == []


def test_a_feature_that_repeats_the_grade_is_refused_by_name(project, train):
    for number, values, grades in graded_rows(queries=5):
        add_query(project, f"q{number}", 8, features=np.column_stack([values, 10 * grades]), grades=grades)
    assert "“f5” merely repeats the grade" in train().error
    Field.objects.filter(name="f5").update(feature=False)
    assert train().state.status == "done"


def test_a_failed_run_says_why_and_leaves_the_promoted_model(
    project, candidates, train, monkeypatch, settings
):
    first = train().model
    files = len(stored_files(settings))

    def fail(*arguments):
        raise MemoryError("no room")

    monkeypatch.setattr("training.runs.publishing.score_baseline", fail)
    run = train()
    assert (run.state.status, run.state.error) == ("failed", "Unexpected MemoryError: no room")
    assert list(project.model_versions.all()) == [promoted_model(project)] == [first]
    assert visible_rankings(project).count() == 3
    assert len(stored_files(settings)) == files + 1  # its pairs; it shares the features and their recipe


@pytest.mark.parametrize("steps_done", [0, 1, 2, 3])
def test_a_run_can_be_cancelled_at_any_step(project, candidates, run_jobs, steps_done):
    run = start_run(project, {"kind": "ranknet"})
    for _ in range(steps_done):
        run_job(Job.objects.filter(status="queued").earliest("pk").pk)
    assert unfinished_run(project) == run
    cancel_run(run)
    run_jobs()
    assert Run.objects.get().state.status == "cancelled"
    assert not project.model_versions.exists()
    assert not FinishedTrial.objects.exists()


def test_cancelling_comes_too_late_once_the_model_is_made(project, candidates, run_jobs):
    run = start_run(project, {"kind": "ranknet"})
    while not project.model_versions.exists():
        run_job(Job.objects.filter(status="queued").earliest("pk").pk)
    assert unfinished_run(project) == run
    cancel_run(run)
    run_jobs()
    assert (Run.objects.get().state.status, promoted_model(project).number) == ("done", 1)


def test_trials_may_finish_in_any_order(project, candidates, train):
    in_order = train().model
    run = start_run(project, {"kind": "ranknet"})
    while job := run.job.chain().filter(status="queued").last():
        run_job(job.pk)
    assert Run.objects.get(pk=run.pk).model.file.read() == in_order.file.read()


def test_asking_twice_for_a_waiting_run_gives_one(project):
    assert start_run(project) == start_run(project) != start_run(project, {"seed": 1})


def test_with_no_held_out_query_there_is_still_a_model(project, candidates, train):
    Query.objects.update(split="train")
    assert train().state.status == "done"
    assert held_out_report(project)["ndcg"] is None
