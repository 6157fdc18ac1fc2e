from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotations.models import Field
from projects.members import invite
from projects.models import PasswordLink
from tests.building import add_query
from tests.conftest import PASSWORD


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    with page.expect_navigation():
        button(page, name).click()


def sign_in_again(page):
    expect(page.get_by_text("You have been signed out")).to_be_visible()
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")


def test_a_double_click_and_a_reload_act_once(live_server, page, project, admin):
    page.goto(live_server.url + invite(project, by=admin, role="admin").path)
    page.get_by_label("Username").fill("new")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    # An impatient second click makes the browser drop the reply to the first, cookies and all.
    cookies = page.context.cookies()
    page.route("**/join/**", lambda route: (route.fetch(max_redirects=0), route.abort("aborted")), times=1)
    with page.expect_event("requestfailed"):
        button(page, "Create account and join").click(no_wait_after=True)
    assert project.memberships.count() == 2
    page.context.clear_cookies()
    page.context.add_cookies(cookies)
    press(page, "Create account and join")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()

    page.goto(f"{live_server.url}/p/shop/team/")
    with page.expect_navigation():
        button(page, "Reset password").first.click()
    link = page.locator("#secret").inner_text()
    page.reload()
    expect(page.locator("#secret")).to_have_text(link)
    assert PasswordLink.find(link.split("/")[-2]).user == admin

    for count in (1, 2, 3):
        page.goto(f"{live_server.url}/p/shop/team/")
        with page.expect_navigation():
            button(page, "Make invitation link").dblclick()
        page.reload()
        assert project.invitations.count() == count

    # The second half of a double click, on a page that came so fast that another Withdraw is in the place.
    page.goto(f"{live_server.url}/p/shop/team/")
    with page.expect_navigation():
        button(page, "Withdraw").first.click()
    button(page, "Withdraw").first.hover()
    page.evaluate("addEventListener('submit', (event) => { window.sent = true; event.preventDefault(); })")
    for click_count, is_sent in [(2, None), (1, True)]:
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        assert page.evaluate("window.sent") is is_sent
    assert project.invitations.count() == 2

    # Going back and pressing again is no repeat.
    page.goto(f"{live_server.url}/account/")
    for count in (1, 2):
        page.get_by_label("Name of a new token").fill("nightly")
        press(page, "Make token")
        expect(button(page, "Revoke")).to_have_count(count)
        page.go_back()


def test_edits_outlast_a_refusal_and_an_expired_sign_in(live_server, page, sign_in, project, admin):
    add_query(project, "q", {name: {"title": "Oak", "body": "Solid", "url": "https://a"} for name in "ab"})
    sign_in(live_server.url, "admin")
    page.goto(f"{live_server.url}/p/shop/data/fields/")
    page.get_by_label("Type of url").select_option("Link")
    page.get_by_label("Type of title").select_option("Number")
    page.get_by_label("Order of title").fill("7")
    page.get_by_label("Show url").uncheck()
    Field.objects.filter(name="body").update(shown=False)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("cannot be a number. What you entered is still")
    expect(page.get_by_label("Type of title")).to_have_value("number")

    page.get_by_label("Type of title").select_option("Text")
    Session.objects.all().delete()
    press(page, "Save")
    sign_in_again(page)
    press(page, "Save")
    stored = {field.name: field for field in Field.objects.all()}
    assert (stored["url"].type, stored["url"].shown, stored["url"].feature) == ("link", False, False)
    assert (stored["title"].position, stored["body"].shown) == (7, False)

    page.goto(f"{live_server.url}/p/shop/review/gold/")
    for label, typed in [("Query id", "q"), ("Document id", "a"), ("Other document id", "x")]:
        page.get_by_label(label, exact=True).fill(typed)
    press(page, "Open")
    page.get_by_label("Other document id").fill("b")
    press(page, "Open")
    expect(page.get_by_text("Oak").first).to_be_visible()

    # What the server drew back into a form counts as typed too.
    page.goto(f"{live_server.url}/p/shop/settings/")
    page.get_by_label("Instructions").fill("Prefer oak.")
    page.get_by_label("Name", exact=True).fill(" ")
    press(page, "Save settings")
    page.get_by_label("Name", exact=True).fill("Furniture")
    page.context.clear_cookies()
    press(page, "Save settings")
    sign_in_again(page)
    press(page, "Save settings")
    project.refresh_from_db()
    assert (project.name, project.instructions) == ("Furniture", "Prefer oak.")
