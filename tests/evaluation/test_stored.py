from datetime import timedelta

import pytest
from django.db.models import F

from annotations.models import Candidate
from evaluation.held_out.reports import held_out_report
from evaluation.models import StoredReport
from evaluation.stored import KEPT_OF_A_KIND
from projects.jobs import cancel
from projects.models import Job
from tests.building import add_judgment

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
