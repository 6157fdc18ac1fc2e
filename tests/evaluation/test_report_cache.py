from datetime import timedelta

import pytest
from django.db.models import F

from annotations import report_cache
from annotations.models import Candidate, Judgment, StoredReport
from annotations.report_cache import KEPT_OF_A_KIND
from evaluation.held_out.reports import held_out_report
from projects.configuration import change_settings
from projects.jobs import cancel
from projects.models import Job
from tests.building import add_judgment, annotator_named

URL = "/api/v1/projects/shop/evaluation/"


@pytest.fixture
def api(api_as, engineer):
    return api_as(engineer)


def judge_once_more(project):
    add_judgment(project, Candidate.objects.filter(query__split="test").first(), None, 2, "one")


def let_time_pass():
    Job.objects.update(**{name: F(name) - timedelta(minutes=5) for name in ("started_at", "finished_at")})


def test_a_small_project_always_has_current_figures(graded, api):
    before = api.get(URL).json()
    assert api.get(URL).json() == before
    judge_once_more(graded)
    after = api.get(URL).json()
    assert after["freshness"]["current"]
    assert after["counts"]["grades"] == before["counts"]["grades"] + 1
    assert not Job.objects.exists()


def test_a_large_project_waits_for_a_worker_and_says_how_fresh_its_figures_are(graded, large, api, run_jobs):
    first, second = api.get(URL), api.get(URL)
    assert (first.status_code, second.json()["job"]) == (202, first.json()["job"])
    run_jobs()
    grades = api.get(URL).json()["counts"]["grades"]

    judge_once_more(graded)
    resting = api.get(URL).json()
    assert (resting["counts"]["grades"], resting["freshness"]["current"], Job.objects.count()) == (
        grades,
        False,
        1,
    )
    let_time_pass()
    assert api.get(URL).json()["freshness"]["job"]
    run_jobs()
    fresh = api.get(URL).json()
    assert (fresh["counts"]["grades"], fresh["freshness"]["current"]) == (grades + 1, True)

    graded.note_change()
    assert api.get(URL).json()["freshness"]["job"]
    assert held_out_report(graded)["freshness"]["current"]


def test_a_cancelled_job_is_reported_and_later_tried_again(graded, large, api):
    cancel(Job.objects.get(pk=api.get(URL).json()["job"]))
    assert api.get(URL).status_code == 409
    let_time_pass()
    assert api.get(URL).status_code == 202


def test_only_so_many_reports_are_kept(project):
    for k in range(1, KEPT_OF_A_KIND + 3):
        held_out_report(project, k=k)
    assert StoredReport.objects.count() == KEPT_OF_A_KIND


def test_figures_of_another_version_are_never_shown(graded, large, api, run_jobs, monkeypatch):
    held_out_report(graded)
    assert api.get(URL).status_code == 200
    monkeypatch.setattr(report_cache, "CODE_VERSION", "0.1.0+another")
    assert api.get(URL).status_code == 202


@pytest.mark.parametrize("change", [{"embedding_model": "another"}, {"weigh_annotators": False}])
def test_a_changed_setting_makes_figures_old(graded, large, api, change, settings):
    settings.EMBEDDING_MODELS = ["another"]
    held_out_report(graded)
    change_settings(graded, change)
    assert not api.get(URL).json()["freshness"]["current"]


def test_an_answer_that_is_committed_after_a_later_one_is_noticed(graded, admin, engineer):
    for user in (admin, engineer):
        annotator = annotator_named(graded, user.username)
        annotator.user = user
        annotator.save()
    candidate = Candidate.objects.filter(query__split="test").first()
    slow, quick = (add_judgment(graded, candidate, None, 2, user.username) for user in (admin, engineer))
    Judgment.objects.filter(pk=slow.pk).delete()
    before = held_out_report(graded)["counts"]["grades"]
    slow.save()
    assert slow.pk < quick.pk
    assert held_out_report(graded)["counts"]["grades"] == before + 1
