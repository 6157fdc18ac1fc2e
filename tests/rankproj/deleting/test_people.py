import pytest
from axes.models import AccessLog
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from annotations.data.feed import edition
from annotations.identity import link
from annotations.importing.starting import start_import
from annotations.models import Annotator, Assignment, Judgment, Question
from annotations.queue.leasing import lease
from formats.mapping import Mapping
from projects.models import Membership, Project
from rankproj.archives.storing import start_archive
from tests.building import add_query
from tests.rankproj.deleting.conftest import judge, places_of

pytestmark = pytest.mark.slow
API = "/api/v1/projects/shop/"
VOTES = """query_id,left,right,choice,annotator,comment
q,d000,d001,left,zorblatt,grumbling
q,d000,d001,right,colleague,
"""


@pytest.fixture
def person(project, configure, admin, add_member, api_as, run_jobs):
    """A member who has judged at the desk, and under another name in files."""
    add_query(project, "q", 8)
    user = add_member("wendeline", "engineer")
    AccessLog.objects.create(username="wendeline")
    start_import(project, [ContentFile(VOTES, "zorblatt_votes.csv")], user=user)
    run_jobs()
    anonymous = ContentFile("query_id,left,right,choice\nq,d002,d003,left\n", "more.csv")
    start_import(project, [anonymous], Mapping(annotator="zorblatt"))
    start_import(project, [ContentFile(VOTES, "again.csv")], dry_run=True)
    run_jobs()
    link(project.annotators.get(name="zorblatt"), user)
    project.refresh_from_db()
    judge(api_as(user), 3, held=2, comment="grumbling")
    start_archive(project)
    run_jobs()
    assert api_as(admin).get(f"{API}agreement/annotators/").status_code == 200
    return user


@pytest.mark.parametrize(("answers", "kept", "taken"), [("keep", 5, 3), ("delete", 0, 0)])
def test_no_trace_of_them_is_left(project, person, admin, api_as, run_jobs, answers, kept, taken):
    words, before = ("wendeline", "zorblatt", "grumbling"), edition(project)
    assert all(map(places_of, words))
    api, number = api_as(admin), project.annotators.get(user=person).pk
    assert api.post(f"{API}erasures/", {"member": "wendeline", "answers": answers}).status_code == 202
    assert api.post(f"{API}erasures/", {"member": "wendeline", "answers": answers}).status_code == 404
    run_jobs()

    assert [places_of(word) for word in words] == [[], [], []]
    assert Judgment.objects.filter(annotator__name=f"Erased {number}").count() == kept
    assert Judgment.objects.filter(annotator__name="colleague").count() == 1
    assert sum(Question.objects.values_list("taken", flat=True)) == taken
    assert not Assignment.objects.filter(state=Assignment.State.HELD).exists()
    assert edition(project) != before
    assert api.get(f"{API}archive/").status_code == 404
    for source in project.imports.all():
        assert api.get(f"{API}imports/{source.pk}/").status_code == 200


def test_an_account_that_another_project_knows_stays(project, person, admin, api_as, run_jobs):
    Membership.objects.create(project=Project.objects.create(slug="other"), user=person, role="annotator")
    api_as(admin).post(f"{API}erasures/", {"annotator": "wendeline", "answers": "keep"})
    # A request that was let in just before.
    lease(project, person, 1)
    run_jobs()
    assert [one.project.slug for one in User.objects.get(username="wendeline").memberships.all()] == ["other"]
    assert not Annotator.objects.filter(user=person).exists()
    assert not project.imports.filter(created_by=person).exists()


def test_the_page_asks_for_their_name(project, admin, engineer, pages_as):
    page, address = pages_as(admin), f"/p/shop/team/members/{engineer.memberships.get().pk}/erase/"
    assert address in page.get("/p/shop/team/").text
    assert "give their name" in page.post(address, {"answers": "keep", "confirm": "someone"}).text
    assert page.post(address, {"answers": "keep", "confirm": "engineer"}).url == "/p/shop/team/"
    assert list(User.objects.all()) == [admin]


def test_a_namesake_in_files_is_another_person(project, admin, engineer):
    project.annotators.create(name="engineer", imported_name="engineer")
    call_command("erase", "shop", "--annotator", "engineer", "--answers", "delete", "--yes")
    assert project.annotators.get().name.startswith("Erased ")
    assert project.memberships.filter(user=engineer).exists()


def test_the_last_admin_stays_whole(project, admin):
    project.annotators.create(name="admin", user=admin)
    with pytest.raises(CommandError, match="only admin"):
        call_command("erase", "shop", "--member", "admin", "--answers", "keep", "--yes")
    assert project.annotators.get().user == admin
