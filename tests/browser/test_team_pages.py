from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.conftest import PASSWORD

NEW = "another long password"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def assert_accessible(page):
    page.wait_for_load_state()
    violations = Axe().run(page).response["violations"]
    assert [found["id"] for found in violations if found["impact"] in ("serious", "critical")] == []


def test_an_admin_sets_up_a_project_and_its_team(live_server, page, sign_in, admin):
    page.on("dialog", lambda question: question.accept())
    sign_in(live_server.url, "admin")
    follow(page, "New project")
    page.get_by_label("Name", exact=True).fill("Film search")
    press(page, "Create project")
    expect(page.get_by_role("link", name="Import data")).to_be_visible()
    assert_accessible(page)

    follow(page, "Settings")
    for text in ("Prefer the <b>newer</b> film.", "Prefer the older film."):
        page.get_by_label("Instructions").fill(text)
        with page.expect_navigation():
            press(page, "Save settings")
    page.get_by_text("This is version 3").click()
    expect(page.get_by_text("Prefer the <b>newer</b> film.")).to_be_visible()
    assert_accessible(page)

    follow(page, "Team")
    page.get_by_label("Role", exact=True).select_option("Engineer")
    press(page, "Make invitation link")
    invitation = page.locator("#secret").inner_text()
    assert_accessible(page)
    press(page, "Sign out")

    page.goto(invitation)
    page.get_by_label("Username").fill("engineer")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    press(page, "Create account and join")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    expect(page.get_by_role("link", name="Settings")).to_have_count(0)
    press(page, "Sign out")

    sign_in(live_server.url, "admin")
    follow(page, "Film search")
    follow(page, "Team")
    row = page.get_by_role("listitem").filter(has=page.get_by_label("Role of engineer"))
    press(row, "Reset password")
    reset = page.locator("#secret").inner_text()
    page.get_by_label("Role of engineer").select_option("Annotator")
    press(row, "Set role")
    expect(page.get_by_text("engineer is now an annotator.")).to_be_visible()
    press(row, "Remove")
    expect(row).to_have_count(0)
    page.goto(reset)
    expect(page.get_by_role("heading", name="This link no longer works")).to_be_visible()


def test_people_keep_their_own_tokens_and_password(live_server, page, sign_in, engineer):
    page.on("dialog", lambda question: question.accept())
    sign_in(live_server.url, "engineer")
    follow(page, "engineer")
    page.get_by_label("Name of a new token").fill("nightly import")
    press(page, "Make token")
    headers = {"Authorization": f"Token {page.locator('#secret').inner_text()}"}
    assert_accessible(page)
    assert page.request.get(f"{live_server.url}/api/v1/projects/", headers=headers).status == 200
    press(page, "Revoke")
    expect(page.get_by_text("is revoked")).to_be_visible()
    assert page.request.get(f"{live_server.url}/api/v1/projects/", headers=headers).status == 401

    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password").fill(NEW)
    page.get_by_label("The same again").fill(NEW)
    press(page, "Change password")
    expect(page.get_by_text("Your password is changed")).to_be_visible()
    press(page, "Sign out")
    sign_in(live_server.url, "engineer", NEW)
