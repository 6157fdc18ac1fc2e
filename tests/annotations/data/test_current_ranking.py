import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from annotations.data.current_ranking import current_ranking
from annotations.importing.starting import import_files
from annotations.importing.withdrawing import start_withdrawal
from formats.mapping import Mapping
from projects.configuration import change_settings

API = "/api/v1/projects/shop/"


@pytest.fixture
def import_run(project):
    def run(name, score=2):
        lines = f"{name}-q Q0 a 1 {score} {name}\n{name}-q Q0 b 2 1 {name}\n"
        return import_files(project, [ContentFile(lines, name=f"{name}.run")], Mapping())

    return run


@pytest.fixture
def current(project):
    def name():
        project.refresh_from_db()
        return getattr(current_ranking(project), "name", None)

    return name


def test_it_is_the_first_imported_and_stays_put(import_run, current):
    assert current() is None
    import_run("live")
    import_run("attempt")
    import_run("live", score=3)
    assert current() == "live"


@pytest.mark.parametrize(("named", "meant", "other"), [("", "live", "next"), ("next", "next", "live")])
def test_it_comes_back_with_a_corrected_file(project, import_run, current, run_jobs, named, meant, other):
    sources = {name: import_run(name) for name in ("live", "next")}
    change_settings(project, {"current_ranking": named})
    start_withdrawal(sources[meant], None)
    run_jobs()
    assert current() == other
    import_run(meant, score=3)
    assert current() == meant


def test_the_api_names_it(import_run, admin, api_as):
    import_run("live")
    import_run("next")
    api = api_as(admin)
    refused = api.patch(API, {"current_ranking": "nxt"}, format="json")
    assert refused.status_code == 400 and "There are: live, next" in refused.content.decode()
    assert api.patch(API, {"current_ranking": "next"}, format="json").json()["current_ranking"] == "next"
    listed = api.get(f"{API}rankings/").json()["results"]
    assert [(one["name"], one["current"]) for one in listed] == [("live", False), ("next", True)]


def test_the_settings_page_offers_the_rankings(import_run, admin, pages_as):
    import_run("live")
    assert '<option value="live">' in pages_as(admin).get("/p/shop/settings/").content.decode()


def test_a_command_names_it(import_run, capsys):
    import_run("live")
    import_run("next")
    call_command("rankings", "shop", "--current", "next")
    assert capsys.readouterr().out == "live\timported\nnext\timported\tcurrent\n"
    with pytest.raises(CommandError, match="There is no ranking “nxt”"):
        call_command("rankings", "shop", "--current", "nxt")
