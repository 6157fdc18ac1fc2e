import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from annotations.models import Annotator, Judgment
from projects.errors import Refusal
from projects.members import accept, invite, remove_member, set_role
from projects.models import ApiToken, Invitation, PasswordLink, Project
from tests.building import add_judgment, add_query

API = "/api/v1/projects/shop/"
NEW = "another long password"
SIGN_UP = {"username": "newcomer", "password1": NEW, "password2": NEW}
RESET = {"new_password": NEW, "again": NEW}


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def member_url(project, user):
    return f"{API}members/{project.memberships.get(user=user).pk}/"


@pytest.fixture
def password_link(project, admin, api_as):
    return lambda user: api_as(admin).post(f"{member_url(project, user)}password-link/")


def test_an_invitation_makes_one_account_once(project, admin, api_as, client):
    url = api_as(admin).post(f"{API}invitations/", {"role": "engineer"}).json()["url"]
    secret = url.split("/")[-2]
    assert secret not in str(Invitation.objects.values().get()) + api_as(admin).get(f"{API}invitations/").text
    assert "already exists" in client.post(url, SIGN_UP | {"username": "ADMIN"}).text
    assert client.post(url, SIGN_UP).url == "/p/shop/"
    assert client.get(API).json()["role"] == "engineer"
    assert Client().post(url, SIGN_UP | {"username": "second"}).status_code == 410
    assert not User.objects.filter(username="second").exists()


def test_two_who_open_one_link_at_once_do_not_both_join(project, admin, outsider, annotator):
    secret = invite(project, by=admin, role="engineer").secret
    first, second = Invitation.find(secret), Invitation.find(secret)
    accept(first, outsider)
    with pytest.raises(Refusal):
        accept(second, annotator)
    assert roles(project) == {"admin": "admin", "outsider": "engineer", "annotator": "annotator"}


def test_an_existing_user_joins_only_by_agreeing(project, admin, outsider, pages_as):
    path, pages = invite(project, by=admin).path, pages_as(outsider)
    assert "Join the project" in pages.get(path).text
    assert "outsider" not in roles(project)
    pages.post(path)
    assert roles(project)["outsider"] == "annotator"


def test_an_invitation_never_lowers_a_role(project, admin, pages_as):
    pages_as(admin).post(invite(project, by=admin).path)
    assert roles(project) == {"admin": "admin"}
    assert Invitation.objects.exists()


def test_expired_and_withdrawn_invitations_are_dead(project, admin, api_as, client):
    expired, withdrawn = invite(project, by=admin), invite(project, by=admin)
    Invitation.objects.filter(pk=expired.pk).update(expires_at=timezone.now())
    assert api_as(admin).delete(f"{API}invitations/{withdrawn.pk}/").status_code == 204
    assert [client.post(link.path, SIGN_UP).status_code for link in (expired, withdrawn)] == [410, 410]
    assert api_as(admin).get(f"{API}invitations/").json()["count"] == 0


def test_a_removed_admin_cannot_return_by_their_own_invitation(project, admin, add_member, pages_as):
    leaving = add_member("leaving", "admin")
    path = invite(project, by=leaving, role="admin").path
    remove_member(project, leaving)
    assert pages_as(leaving).post(path).status_code == 410


def test_a_project_keeps_an_admin(project, admin, engineer, api_as, pages_as):
    api, own = api_as(admin), member_url(project, admin)
    assert api.delete(own).status_code == api.patch(own, {"role": "engineer"}).status_code == 409
    row = f"/p/shop/team/members/{project.memberships.get(user=admin).pk}/"
    assert "only admin" in pages_as(admin).post(row, {"remove": ""}, follow=True).text
    assert api.patch(member_url(project, engineer), {"role": "admin"}).json()["role"] == "admin"
    assert api.delete(own).status_code == 204
    assert roles(project) == {"engineer": "admin"}


def test_removing_a_member_or_their_account_deletes_no_judgment(project, admin, annotator, api_as):
    add_judgment(project, *add_query(project, "q", 2), 1.0, by="annotator")
    Annotator.objects.update(user=annotator)
    api_as(admin).delete(member_url(project, annotator))
    assert api_as(annotator).get(API).status_code == 404
    annotator.delete()
    assert Judgment.objects.get().annotator.name == "annotator"


def test_members_and_invitations_of_another_project_are_out_of_reach(admin, outsider, api_as):
    other = Project.objects.create(slug="other", name="Other")
    member, invitation = set_role(other, outsider, "admin"), invite(other, by=outsider)
    assert api_as(admin).delete(f"{API}members/{member.pk}/").status_code == 404
    assert api_as(admin).delete(f"{API}invitations/{invitation.pk}/").status_code == 404


def test_a_password_link_works_once_and_shuts_out_the_old_holder(annotator, password_link, pages_as, client):
    old_browser = pages_as(annotator)
    ApiToken.issue(annotator, "old")
    replaced, url = password_link(annotator).json()["url"], password_link(annotator).json()["url"]
    assert client.get(replaced).status_code == 410
    assert "too short" in client.post(url, {"new_password": "x", "again": "x"}).text
    assert client.post(url, RESET).url == "/"
    assert client.get("/").context["user"].check_password(NEW)
    assert old_browser.get("/").status_code == 302
    assert not annotator.api_tokens.exists()
    assert Client().get(url).status_code == 410


def join_another_project(user):
    set_role(Project.objects.create(slug="other", name="Other"), user, "annotator")


def become_server_admin(user):
    User.objects.filter(pk=user.pk).update(is_superuser=True)


@pytest.mark.parametrize("gain_rights", [join_another_project, become_server_admin])
def test_an_admin_cannot_take_over_an_account_with_rights_elsewhere(
    annotator, password_link, client, gain_rights
):
    made_earlier = password_link(annotator).json()["url"]
    gain_rights(annotator)
    assert password_link(annotator).status_code == 403
    assert client.post(made_earlier, RESET).status_code == 410


def test_an_admins_token_cannot_replace_their_password(admin, password_link):
    assert password_link(admin).status_code == 403
    assert not PasswordLink.objects.exists()


def test_the_server_admin_resets_anyone(project, annotator, api_as, client):
    join_another_project(annotator)
    api = api_as(User.objects.create_superuser("root"))
    assert (
        client.post(api.post(f"{member_url(project, annotator)}password-link/").json()["url"], RESET).url
        == "/"
    )


def test_links_name_the_public_address(admin, api_as, settings):
    settings.PUBLIC_URL = "https://ranking.example.com"
    url = api_as(admin).post(f"{API}invitations/", {}).json()["url"]
    assert url.startswith("https://ranking.example.com/join/")


def test_the_team_page_costs_the_same_for_any_team(project, admin, pages_as, django_assert_num_queries):
    for number in range(60):
        set_role(project, User.objects.create(username=f"annotator{number}"), "annotator")
        invite(project, by=admin)
    pages = pages_as(admin)
    with django_assert_num_queries(6):
        assert "1 to 50 of 61" in pages.get("/p/shop/team/").text
