import numpy as np
import pytest
from django.core.management import call_command

from annotations.data.rankings import load_scores
from annotations.index import load_index
from annotations.models import Ranking
from evaluation.held_out.reports import held_out_report
from projects.jobs.inline import running_jobs_here
from rankproj.server.backups.needed_files import needed_files
from tests.training.runs.test_rescoring import NEW_CANDIDATE, assert_current
from tests.training.shop import add_shop, import_rows, train
from training.reports.versions import version_history
from training.runs import retention
from training.runs.promotion import promote
from training.runs.starting import start_run
from training.runs.versions import find_model

pytestmark = pytest.mark.slow
API = "/api/v1/projects/shop/"


@pytest.fixture
def retrained(project, monkeypatch):
    """Model 1 serves, 2 is a milestone, 3 is old, and 5 is the newest. Gives model 3's first scores."""
    monkeypatch.setattr("evaluation.held_out.scoreboard.RECENT_MODELS", 1)
    monkeypatch.setattr(retention, "NEWEST_SCORED", 1)
    monkeypatch.setattr(retention, "NEWEST_PAIR_SETS", 1)
    monkeypatch.setattr(retention, "MILESTONES", [2])
    add_shop(project)
    for number in range(1, 6):
        with running_jobs_here():
            start_run(
                project, {"kind": "ranknet", "scaling": "fixed"}, trigger="" if number == 2 else "Hourly"
            )
        if number == 3:
            scores = load_scores(find_model(project, 3).ranking, load_index(project))
    project.refresh_from_db()
    return scores


def numbers(versions):
    return sorted(set(versions.values_list("number", flat=True)))


def test_pairs_are_stored_compressed(project):
    add_shop(project)
    stored = train(project).pair_set.arrays
    with np.load(stored.path) as arrays:
        assert stored.size < sum(values.nbytes for values in arrays.values()) / 3


def test_old_models_cost_no_disk_and_no_rescoring(project, retrained, settings, tmp_path):
    versions = project.model_versions
    import_rows(project, [NEW_CANDIDATE])
    assert numbers(versions.filter(ranking__scored_revision__gt=0)) == [1, 2, 5]
    assert numbers(versions.filter(ranking__blocks=None)) == [3]
    assert numbers(versions.exclude(pair_set__arrays="")) == [1, 2, 5]
    on_disk = {path.relative_to(settings.MEDIA_ROOT).as_posix() for path in settings.MEDIA_ROOT.glob("*/*")}
    # Five models, three sets of pairs, and the features and statistics that all share.
    assert on_disk == needed_files() and len(on_disk) == 10
    assert [one["number"] for one in version_history(project, wait=True)["versions"]] == [1, 2, 5]

    call_command("export", "shop", "archive", "--output", tmp_path / "shop.zip")
    call_command("unarchive", tmp_path / "shop.zip", "--project", "copy")
    call_command("report", "copy", "--model", "3")


def test_a_pair_set_that_was_stored_for_good_is_never_pruned(project, retrained):
    project.pair_sets.update(kept_for_good=True)
    with running_jobs_here():
        start_run(project, {"kind": "ranknet", "scaling": "fixed"}, trigger="Hourly")
    assert numbers(project.model_versions.exclude(pair_set__arrays="")) == [1, 2, 5, 6]


def test_an_old_model_gets_its_scores_back_and_keeps_them(project, retrained):
    old = find_model(project, 3)
    assert held_out_report(project, old.ranking)["ndcg"] == held_out_report(project)["ndcg"]
    np.testing.assert_array_equal(load_scores(old.ranking, load_index(project)), retrained)
    call_command("duel", "shop", "Model 4", "--against", "Model 1")
    train(project)
    import_rows(project, [NEW_CANDIDATE])
    assert_current(project, [old, find_model(project, 4)])


def test_requests_for_old_scores_are_answered_after_a_job(
    transactional_db, project, retrained, admin, api_as, run_jobs
):
    api = api_as(admin)
    assert api.get(f"{API}exports/run/?model=3").json()["error"]["code"] == "unscored"
    assert api.get(f"{API}evaluation/?ranking=Model 4").status_code == 202
    run_jobs()
    assert b"".join(api.get(f"{API}exports/run/?model=3").streaming_content).count(b"\n") == len(retrained)
    assert api.get(f"{API}evaluation/?ranking=Model 4").json()["name"] == "Model 4"


def test_an_old_model_can_be_promoted_and_challenged(project, retrained, configure, admin, api_as):
    promote(old := find_model(project, 3), admin)
    assert not Ranking.objects.get(pk=old.ranking_id).shelved
    assert api_as(admin).post(f"{API}rank/", {"query_id": "q0"}).json()["model"] == 3
    configure(auto_promote=True)
    assert "than model 3" in train(project).challenge.verdict
