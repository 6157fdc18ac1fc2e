from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import orjson
import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from annotations import report_cache
from annotations.data.browsing import set_retired
from annotations.data.changes import finish_rescoring, rankings_behind
from annotations.data.rankings import load_scores, visible_rankings
from annotations.importing.starting import start_import
from annotations.importing.withdrawing import start_withdrawal
from annotations.index import load_index
from annotations.models import Candidate, Ranking
from evaluation.held_out.reports import held_out_report
from formats.mapping import Mapping
from projects.errors import Refusal
from projects.jobs import RunningJob, cancel
from projects.jobs.runner import run_job
from projects.models import Job
from tests.training.shop import DOCUMENTS, add_shop, import_rows, train
from training.features import compute_features
from training.reports.versions import version_history
from training.runs import rescoring
from training.runs.starting import start_run
from training.runs.versions import load_ranker, load_recipe

API = "/api/v1/projects/shop/"
NEW_CANDIDATE = {"query_id": "q0", "doc_id": "new", "title": "Red desk lamp", "clicks": 0.5}


@pytest.fixture
def models(project):
    add_shop(project)
    return [train(project, scaling="query"), train(project, scaling="fixed")]


@pytest.fixture
def scored_queries(monkeypatch):
    seen = set()

    def compute(index, *arguments):
        seen.update(index.query_ids)
        return compute_features(index, *arguments)

    monkeypatch.setattr(rescoring, "compute_features", compute)
    return seen


def assert_current(project, models):
    index = load_index(project)
    for version in models:
        expected = load_ranker(version).predict(compute_features(index, load_recipe(version)), index.offsets)
        np.testing.assert_array_equal(load_scores(version.ranking, index), expected)


@pytest.mark.parametrize(
    "row",
    [
        NEW_CANDIDATE,
        {"query": "tall desk", "doc_id": "red-desk"},
        {"doc_id": "red-desk", "title": "Blue lamp"},
        {"query_id": "q0", "doc_id": "red-desk", "clicks": 40},
        {"query_id": "q0", "doc_id": "red-desk", "rank": 40},
    ],
)
def test_models_follow_an_import_and_its_withdrawal(project, models, run_jobs, row):
    source = import_rows(project, [row])
    assert_current(project, models)
    start_withdrawal(source, None)
    run_jobs()
    assert_current(project, models)


def test_models_follow_a_querys_late_text(project, models):
    import_rows(project, [{"query_id": "late", "doc_id": "red-desk"}])
    import_rows(project, [{"query_id": "late", "query": "red desk"}])
    assert_current(project, models)


def test_baselines_follow_too_and_old_scores_are_dropped(project, models):
    import_rows(project, [NEW_CANDIDATE])
    index = load_index(project)
    rankings = visible_rankings(project).exclude(kind=Ranking.Kind.IMPORTED)
    assert len(rankings) == 4
    for ranking in rankings:
        assert np.isfinite(load_scores(ranking, index)).all()
        assert ranking.blocks.count() == len(index.query_ids)


def test_only_changed_queries_are_scored(project, models, scored_queries):
    import_rows(project, [{"query_id": "q0", "doc_id": "red-desk", "grade": 1, "annotator": "annotator"}])
    assert not scored_queries
    import_rows(project, [NEW_CANDIDATE])
    assert scored_queries == {"q0"}


def test_retiring_a_candidate_rescales_its_list(project, models, run_jobs, scored_queries):
    set_retired(project, Candidate.objects.get(doc_id="red-desk", query__query_id="q0"), True)
    run_jobs()
    assert scored_queries == {"q0"}
    assert_current(project, models)


@pytest.fixture
def cancelled(project, models):
    """The best candidate of each held-out query comes after the models, and its rescoring is cancelled."""
    rows = [
        {"query_id": f"q{number}", "doc_id": f"{doc_id}-2", "grade": 3, **DOCUMENTS[doc_id]}
        for number, doc_id in enumerate(DOCUMENTS)
        if number % 4 == 0
    ]
    file = ContentFile(b"\n".join(map(orjson.dumps, rows)), name="more.jsonl")
    assert run_job(start_import(project, [file], Mapping()).job.pk)
    cancel(project.jobs.get(kind="rescore"))


def let_time_pass():
    Job.objects.update(finished_at=timezone.now() - timedelta(minutes=5), started_at=None)


def test_a_cancelled_rescoring_gives_no_figure_and_is_made_up_for(
    project, models, cancelled, api_as, engineer, run_jobs
):
    api = api_as(engineer)
    for path in ("evaluation/?k=5", "evaluation/trec/", "exports/run/"):
        assert api.get(f"{API}{path}").status_code == 409
    assert not api.get(f"{API}evaluation/").json()["freshness"]["current"]
    let_time_pass()
    rescoring.rescore_what_is_behind()
    waiting = api.get(f"{API}evaluation/?k=5")
    assert (waiting.status_code, Job.objects.get(pk=waiting.json()["job"]).kind) == (202, "rescore")
    run_jobs()
    assert_current(project, models)
    assert api.get(f"{API}evaluation/?k=5").json()["omitted_share"] == 0


def test_a_command_makes_the_missing_scores_itself(project, models, cancelled, capsys):
    call_command("report", "shop", "--json")
    assert orjson.loads(capsys.readouterr().out)["omitted_share"] == 0
    assert_current(project, models)


def test_a_large_projects_report_waits_for_the_scores(
    project, cancelled, api_as, engineer, run_jobs, monkeypatch
):
    monkeypatch.setattr(report_cache, "SMALL_CANDIDATES", 0)
    let_time_pass()
    statuses = []
    for _ in range(3):
        statuses.append((response := api_as(engineer).get(f"{API}evaluation/?k=5")).status_code)
        run_jobs()
    assert (statuses, response.json()["omitted_share"]) == ([202, 202, 200], 0)


def test_a_model_that_cannot_score_says_why_and_holds_up_no_other(project, models, monkeypatch):
    def refuse(*arguments):
        raise Refusal("Its encoder is gone.")

    with monkeypatch.context() as patch:
        patch.setattr(rescoring, "compute_features", refuse)
        import_rows(project, [NEW_CANDIDATE])
        newer = train(project)
        assert [one["number"] for one in version_history(project)["versions"]] == [newer.number]
        with pytest.raises(Refusal, match=r"Model 1 could not score .* Its encoder is gone"):
            held_out_report(project, models[0].ranking)
    assert held_out_report(project, models[0].ranking)["omitted_share"] == 0


@pytest.mark.parametrize("moment", ["Computing the features", "Scoring every candidate", "Evaluating"])
def test_an_import_can_be_withdrawn_during_a_run(project, run_jobs, monkeypatch, moment):
    add_shop(project)
    extra = [
        {"query_id": f"q{number}", "doc_id": "new", "title": "Red desk lamp", "stock": number, "grade": 0}
        for number in range(9)
    ]
    source, progress, passed = import_rows(project, extra), RunningJob.progress, []

    def withdraw_meanwhile(job, fraction, message):
        if message.startswith(moment) and len(passed) < 2:
            passed.append(message)
            if len(passed) == 2 or moment == "Evaluating":
                passed.append(run_job(start_withdrawal(source, None).pk))
        progress(job, fraction, message)

    monkeypatch.setattr(RunningJob, "progress", withdraw_meanwhile)
    run = start_run(project, {"kind": "ranknet"})
    run_jobs()
    run.refresh_from_db()
    assert (passed[-1], run.outcome, run.error) == (True, "done", "")
    assert ("stock" in run.pair_set.feature_names) == (moment != "Computing the features")
    assert_current(project, [run.model])


@pytest.mark.parametrize("with_jobs", [True, False])
def test_the_upgrade_finds_scores_that_the_first_version_never_made(project, cancelled, with_jobs):
    def upgraded():
        Ranking.objects.update(scored_revision=None)
        project.candidate_changes.all().delete()
        if not with_jobs:
            Job.objects.all().delete()
        migration = import_module("annotations.migrations.0005_rescoring_watermarks")
        migration.move_watermarks(apps, SimpleNamespace(connection=connection))
        return rankings_behind().filter(ready=True).count()

    assert upgraded() == 4
    finish_rescoring(project)
    assert upgraded() == 0
