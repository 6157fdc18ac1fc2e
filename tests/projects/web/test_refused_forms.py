from projects.members import invite
from tests.conftest import PASSWORD
from tests.forms import SITE, OpenPage, browser_of

TEAM = "/p/shop/team/"


def test_signing_in_after_an_interrupted_form_leads_to_its_page(project, admin):
    withdraw = f"{TEAM}invitations/{invite(project, by=admin).pk}/withdraw/"
    page = OpenPage(browser := browser_of(admin), f"{TEAM}?page=1")
    browser.session.delete()
    asked = page.send(to=withdraw).url
    assert "You have been signed out" in browser.get(asked).text
    back = OpenPage(browser, asked).send({"username": "admin", "password": PASSWORD}, follow=True)
    assert back.redirect_chain == [(f"{SITE}{TEAM}?page=1", 302)]
    assert "nothing was done" in back.text
    assert "from an earlier sign-in" in page.send(to=withdraw, follow=True).text
    assert project.invitations.exists()


def test_what_someone_else_has_removed_is_said_on_the_page(project, admin):
    withdraw = f"{TEAM}invitations/{invite(project, by=admin).pk}/withdraw/"
    first, second = (OpenPage(browser_of(admin), TEAM) for _ in range(2))
    assert "The invitation is withdrawn" in first.double_click(to=withdraw).text
    late = second.send(to=withdraw, follow=True)
    assert (late.status_code, "no longer there" in late.text) == (200, True)


def test_a_form_from_another_site_and_an_address_that_takes_only_forms_get_a_page(admin):
    page = OpenPage(browser := browser_of(admin), "/account/")
    sent = {"name": "theirs", "csrfmiddlewaretoken": page.token}
    for headers in (
        {"Origin": "https://elsewhere.example", "Referer": "https://elsewhere.example/"},
        {"Origin": "https://testserver", "Referer": f"{SITE}/account/"},
    ):
        refused = browser.post("/account/", sent, headers=headers)
        assert (refused.status_code, "TIEBREAK_PUBLIC_URL" in refused.text) == (403, True)
    assert not admin.api_tokens.exists()
    opened = browser.get("/account/tokens/1/revoke/")
    assert (opened.status_code, opened["Allow"], "Nothing was done" in opened.text) == (405, "POST", True)
