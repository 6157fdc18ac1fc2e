import pytest
from playwright.sync_api import sync_playwright

from projects.models import Project
from tests.browser.desk import Desk
from tests.building import add_query
from tests.conftest import PASSWORD, skip_if_missing
from tests.harness import find_chromium


@pytest.fixture(scope="module")
def browser():
    with skip_if_missing(), pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, which Django would take for asynchronous code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture
def device():
    return {"viewport": {"width": 1280, "height": 800}}


@pytest.fixture
def page(browser, device):
    """Fails the test if a script throws, or the content security policy blocks anything."""
    context = browser.new_context(**device)
    context.set_default_timeout(60_000)
    tab, problems = context.new_page(), []
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    yield tab
    context.close()
    assert problems == []


@pytest.fixture
def sign_in(page):
    def submit(site_url, name, password=PASSWORD):
        page.goto(site_url)
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Sign out").wait_for()

    return submit


@pytest.fixture
def open_desk(live_server, project, annotator, page, sign_in):
    def visit(**settings):
        Project.objects.update(**settings)
        sign_in(live_server.url, "annotator")
        page.goto(f"{live_server.url}/p/shop/judge/")
        return Desk(page)

    return visit


@pytest.fixture
def desks(project):
    documents = {f"d{n}": {"title": f"Oak desk {n}", "body": "Solid and wide. " * 120} for n in range(6)}
    return add_query(project, "q", documents, text="oak desks")
