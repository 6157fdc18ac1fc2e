from base64 import urlsafe_b64decode
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from projects.members import invite
from projects.models import ApiToken, FormReceipt, PasswordLink
from projects.passwords import issue_password_link
from tests.conftest import PASSWORD
from tests.forms import OpenPage, browser_of

NEW = "another long password"
TEAM = "/p/shop/team/"


@pytest.mark.parametrize("first_reply_arrives", [False, True])
def test_a_double_click_that_changes_the_cookies_ends_as_one_click_does(project, admin, first_reply_arrives):
    def double_click(browser, path, fields):
        ended = OpenPage(browser, path).double_click(fields, first_reply_arrives=first_reply_arrives)
        assert ended.status_code == 200
        assert ended.wsgi_request.user.username == "new"
        assert 'data-message="error"' not in ended.text
        return ended.text

    account = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}
    double_click(browser_of(), invite(project, by=admin).path, account)
    link = issue_password_link(User.objects.get(username="new"))
    assert "password is set" in double_click(browser_of(), link.path, {"new_password": NEW, "again": NEW})
    double_click(browser := browser_of(), "/sign-in/", {"username": "new", "password": NEW})
    change = {"current_password": NEW, "new_password": PASSWORD, "again": PASSWORD}
    assert "Your password is changed" in double_click(browser, "/account/", change)


def test_a_reload_shows_the_same_secret_which_the_database_cannot_tell(project, admin, engineer):
    browser, member = browser_of(admin), f"{TEAM}members/{engineer.memberships.get().pk}/"
    for path, fields, to in [
        ("/account/", {"name": "nightly"}, None),
        (TEAM, {"role": "annotator", "days": 7}, None),
        (TEAM, {"reset": ""}, member),
    ]:
        page = OpenPage(browser, path)
        first, reloaded = page.send(fields, to), page.send(fields, to)
        assert (reloaded.content, dict(reloaded.headers)) == (first.content, dict(first.headers))
        secret = first.context["secret"].strip("/").split("/")[-1]
        assert secret in reloaded.text
        stored = FormReceipt.objects.latest("pk")
        assert secret.encode() not in urlsafe_b64decode(bytes(stored.reply)) + bytes(stored.reply)
    assert (ApiToken.objects.count(), project.invitations.count()) == (1, 1)
    assert PasswordLink.find(secret).user == engineer


def test_only_the_browser_that_sent_a_form_gets_its_reply_and_only_until_it_signs_out(admin):
    page = OpenPage(browser := browser_of(admin), "/account/")
    secret = page.send({"name": "nightly"}).context["secret"]
    page.send(to="/sign-out/")
    assert secret not in page.send({"name": "nightly"}, follow=True).text

    page, credentials = OpenPage(browser, "/sign-in/"), {"username": "admin", "password": PASSWORD}
    page.send(credentials)
    page.browser = OpenPage(browser_of(), "/sign-in/").browser
    assert not page.send(credentials, follow=True).wsgi_request.user.is_authenticated


def test_other_values_another_file_or_another_view_of_the_page_are_no_repeat(project, admin):
    page = OpenPage(browser := browser_of(admin), "/account/")
    for fields in ({"name": "a"}, {"name": "b"}, {"name": "b", "page_view": "later"}):
        page.send(fields)
    OpenPage(browser, "/account/").send({"name": "a"})
    assert ApiToken.objects.count() == 4

    page = OpenPage(browser, reverse("upload", args=["shop"]))
    for name in ("a.csv", "a.csv", "b.csv"):
        page.send({"file": SimpleUploadedFile(name, b"query,doc_id\nq,d\n")})
    assert project.imports.count() == 2


def test_what_failed_is_tried_again_but_what_never_ended_is_not(project, engineer):
    page, fields = OpenPage(browser_of(engineer), "/account/"), {"role": "annotator", "days": 7}
    assert page.send(fields, TEAM).status_code == 403
    engineer.memberships.update(role="admin")
    assert page.send(fields, TEAM).status_code == 200

    FormReceipt.objects.update(reply=None, created_at=timezone.now() - timedelta(minutes=1))
    assert "has not finished with it" in page.send(fields, TEAM).text
    assert project.invitations.count() == 1


def test_old_receipts_are_deleted_and_the_api_makes_none(project, admin):
    page = OpenPage(browser_of(admin), "/account/")
    page.send({"name": "old"})
    FormReceipt.objects.update(created_at=timezone.now() - timedelta(days=15))
    page.send({"name": "new"})
    page.send(to="/api/v1/projects/shop/assignments/")
    assert FormReceipt.objects.count() == 1
